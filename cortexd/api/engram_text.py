"""Replies in the words of Engram's Classic tools, which agents' prompts and scripts know. Lines are only ever added."""

import json
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any

from cortex_client import protocol as p
from cortex_client.errors import CortexError
from cortexd.core.text import cut
from cortexd.memory import topics


def success(request: p.Request[Any], reply: Any) -> str:
    return _TEXTS[type(request)][0](request, reply)


def failure(kind: type[p.Request[Any]], error: CortexError) -> str:
    """A wrong argument is stated bare, and anything else after the tool's own words."""
    prefix = _TEXTS[kind][1]
    return f"{prefix}: {error}" if prefix and error.code != "invalid" else str(error)


def with_stats(text: str, context: p.Context, stats: p.Stats) -> str:
    if context.sessions or context.prompts or context.observations:
        counts = f"{stats.sessions} sessions, {stats.observations} observations"
        text += f"\n---\nMemory stats: {counts} across projects: {', '.join(stats.projects) or 'none'}"
    return text


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def _time(time: datetime) -> str:
    return time.astimezone(UTC).strftime("%Y-%m-%d %H:%M:%S")


def _if(label: str, value: str | None) -> str:
    return f"{label}{value}" if value else ""


def _how_to_widen(request: p.Search | p.GetContext, projects: list[str] | None) -> str:
    if projects is None or request.project.strip():
        return ""
    return f"Covered: {', '.join(projects)} and personal notes. Pass all_projects=true to cover every project."


def _saved(request: p.Save, saved: p.Saved) -> str:
    text = f"Memory saved: {_quoted(request.title)} ({request.type.strip() or 'manual'})"
    if not request.topic_key.strip():
        text += f"\nSuggested topic_key: {topics.suggest(request.type, request.title, request.content)}"
    return f"{text}\nId: #{saved.id} ({saved.outcome}, project {saved.project})"


def _found(request: p.Search, found: p.Found) -> str:
    text = (
        f"Found {len(found.hits)} memories:\n\n" if found.hits else f"No memories found for: {_quoted(request.query)}\n"
    )
    for number, hit in enumerate(found.hits, 1):
        text += f"[{number}] #{hit.id} ({hit.type}) — {hit.title}\n    {hit.snippet}\n"
        text += f"    {_time(hit.created_at)}{_if(' | project: ', hit.project)} | scope: {hit.scope}\n\n"
    text += _how_to_widen(request, found.projects)
    return text if found.hits else text.rstrip()


def _context(request: p.GetContext, context: p.Context) -> str:
    sections = {
        "Recent Sessions": [
            f"- **{s.project or ''}** ({_time(s.started_at)}){_if(': ', cut(s.summary or '', 200))}"
            f" [{s.observation_count} observations]\n"
            for s in context.sessions
        ],
        "Recent User Prompts": [
            f"- {_time(prompt.created_at)}: {cut(prompt.content, 200)}\n" for prompt in context.prompts
        ],
        "Recent Observations": [f"- [{o.type}] **{o.title}**: {cut(o.content, 300)}\n" for o in context.observations],
    }
    body = "".join(f"### {heading}\n{''.join(lines)}\n" for heading, lines in sections.items() if lines)
    widen = _how_to_widen(request, context.projects)
    if not body:
        return f"No previous session memories found.\n{widen}".rstrip()
    return f"## Memory from Previous Sessions\n\n{body}" + (widen and f"{widen}\n")


def _observation(_: p.Get, o: p.Observation) -> str:
    return (
        f"#{o.id} [{o.type}] {o.title}\n{o.content}\nSession: {o.session_id}"
        + _if("\nProject: ", o.project)
        + f"\nScope: {o.scope}"
        + _if("\nTopic: ", o.topic_key)
        + _if("\nTool: ", o.tool_name)
        + f"\nDuplicates: {o.duplicate_count}\nRevisions: {o.revision_count}\nCreated: {_time(o.created_at)}"
    )


def _timeline(_: p.GetTimeline, timeline: p.Timeline) -> str:
    def rows(side: list[p.Observation]) -> str:
        return "".join(f"  #{o.id} [{o.type}] {o.title} — {cut(o.content, 150)}\n" for o in side)

    session, focus = timeline.session, timeline.focus
    return (
        f"Session: {session.project or ''} ({_time(session.started_at)}){_if(' — ', cut(session.summary or '', 100))}\n"
        + f"Total observations in session: {session.observation_count}\n\n"
        + (f"─── Before ───\n{rows(timeline.before)}\n" if timeline.before else "")
        + f">>> #{focus.id} [{focus.type}] {focus.title} <<<\n"
        + f"    {cut(focus.content, 500)}\n    {_time(focus.created_at)}\n\n"
        + _if("─── After ───\n", rows(timeline.after))
    )


def _stats(_: p.GetStats, stats: p.Stats) -> str:
    counts = f"- Sessions: {stats.sessions}\n- Observations: {stats.observations}\n- Prompts: {stats.prompts}"
    return f"Memory System Stats:\n{counts}\n- Projects: {', '.join(stats.projects) or 'none yet'}"


def _deleted(request: p.Delete, deleted: p.Deleted) -> str:
    text = f"Memory #{request.id} {'permanently deleted' if request.hard_delete else 'soft-deleted'}"
    return text if deleted.found else f"{text}\nNo memory had this id, so nothing changed."


def _ended(request: p.EndSession, session: p.Session | None) -> str:
    text = f"Session {_quoted(request.id)} completed"
    return text if session else f"{text}\nNo session had this id, so nothing was stored."


def _updated(_: p.Update, o: p.Observation) -> str:
    return f"Memory updated: #{o.id} {_quoted(o.title)} ({o.type}, scope={o.scope})"


def _summary_saved(_: p.SaveSummary, saved: p.Saved) -> str:
    return f"Session summary saved for project {_quoted(saved.project or '')}"


def _started(request: p.StartSession, session: p.Session) -> str:
    return f"Session {_quoted(session.id)} started for project {_quoted(request.project or session.project or '')}"


def _captured(_: p.CapturePassive, counts: p.Captured) -> str:
    return f"Passive capture complete: extracted={counts.extracted} saved={counts.saved} duplicates={counts.duplicates}"


_TEXTS: dict[type[p.Request[Any]], tuple[Callable[[Any, Any], str], str]] = {
    p.Save: (_saved, "Failed to save"),
    p.Search: (_found, "Search error"),
    p.GetContext: (_context, "Failed to get context"),
    p.SaveSummary: (_summary_saved, "Failed to save session summary"),
    p.Get: (_observation, ""),
    p.SavePrompt: (lambda _, prompt: f"Prompt saved: {_quoted(cut(prompt.content, 80))}", "Failed to save prompt"),
    p.Update: (_updated, "Failed to update memory"),
    p.SuggestTopicKey: (lambda _, key: f"Suggested topic_key: {key}", ""),
    p.StartSession: (_started, "Failed to start session"),
    p.EndSession: (_ended, "Failed to end session"),
    p.GetStats: (_stats, "Failed to get stats"),
    p.Delete: (_deleted, "Failed to delete memory"),
    p.GetTimeline: (_timeline, "Timeline error"),
    p.CapturePassive: (_captured, "Passive capture failed"),
}
