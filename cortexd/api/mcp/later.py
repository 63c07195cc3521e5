"""The replies of Engram's later tools, which are mostly JSON. A sync id is here the row's uid."""

from collections.abc import Callable
from typing import Any

from msgspec.structs import asdict

from cortex_client import protocol as p
from cortex_client.errors import CortexError
from cortexd.admin.engram import objects
from cortexd.api.mcp.voice import Kind, Voice
from cortexd.core.database import now
from cortexd.core.text import cut

Json = dict[str, Any]

_LONGEST_PROMPT = 2000
_FINALIZING = {
    "invalid": "invalid_arguments",
    "not_found": "unknown_session",
    "conflict": "session_already_ended",
    "wrong_project": "session_project_mismatch",
}
_MERGING = {"invalid": "invalid_arguments", "wrong_project": "project_mismatch", "conflict": "fingerprint_mismatch"}


def _wrapped(inner: Callable[[Any, Any], Json], failure: Callable[[CortexError], object] = str) -> Voice:
    """Engram says with these replies which project it took the call to be about."""

    def success(request: Any, reply: Any, current: p.CurrentProject) -> Json:
        named = {"project": request.project, "project_source": "explicit_override", "project_path": ""}
        about = named if request.project else {name: getattr(current, name) for name in named}
        return about | inner(request, reply)

    return Voice(success, failure, also=p.GetCurrentProject())


def merge_failed(error: CortexError) -> Json:
    return {"error": {"code": _MERGING.get(error.code, "consolidation_refused"), "message": str(error)}}


def merge(status: str, plan: p.MergePlan) -> Json:
    sources, survivor = [objects.observation(source) for source in plan.sources], objects.observation(plan.survivor)
    kept = ("session_id", "title", "content", "type", "scope", "project", "topic_key")
    shown = asdict(plan) | {"sources": sources, "survivor": {name: getattr(survivor, name) for name in kept}}
    done = {"survivor": survivor, "soft_deleted_ids": plan.source_ids} if status == "consolidated" else {}
    return {"status": status, "plan": shown, **done}


def _projects(_: p.ListProjects, projects: list[p.Project]) -> Json:
    return {"projects": projects, "count": len(projects)}


def _merged(_: p.MergeProjects, merged: p.Merged) -> str:
    if not merged.merged:
        return f"These names are one project already, {merged.project}; nothing was moved."
    return (
        f"Merged {', '.join(merged.merged)} into {merged.project}:\n  Observations moved: {merged.observations}\n"
        f"  Sessions moved: {merged.sessions}\n  Prompts moved: {merged.prompts}"
    )


def _prompts(_: p.SearchPrompts, prompts: list[p.Prompt]) -> Json:
    results = [objects.prompt(prompt) for prompt in prompts]
    for result in results:
        result.content = cut(result.content, _LONGEST_PROMPT)
    return {"result": f"Found {len(results)} prompts." if results else "No prompts found.", "results": results}


def _pinned(_: p.Pin | p.Unpin, o: p.Observation) -> Json:
    result = f"Memory #{o.id} {'pinned' if o.pinned else 'unpinned'}"
    return {"result": result, "id": o.id, "sync_id": o.uid, "pinned": o.pinned}


def _reviewed(request: p.Review, found: list[p.Observation]) -> Json:
    def entry(o: p.Observation) -> Json:
        state = "needs_review" if o.review_after and o.review_after <= now() else "active"
        when = {"review_after": objects.time(o.review_after)} if o.review_after else {}
        return {"id": o.id, "sync_id": o.uid, "title": o.title, "type": o.type, "state": state, **when}

    if request.action == "mark_reviewed":
        return {"result": f"Memory #{found[0].id} marked as reviewed", **entry(found[0])}
    entries = [entry(o) | {"project": o.project} for o in found]
    return {"result": f"{len(found)} memories need review.", "observations": entries, "count": len(found)}


def _diagnosis(request: p.Diagnose, findings: list[p.Finding]) -> Json:
    statuses = [finding.status for finding in findings]
    counts = {"total": len(findings)} | {status: statuses.count(status) for status in ("ok", "warning", "error")}
    worst = next(status for status in ("error", "warning", "ok") if status in statuses)
    return {"status": worst, "project": request.project or None, "summary": counts, "checks": findings}


def _relation(judged: p.Judged) -> Json:
    edge, at = judged.edge, objects.time(judged.edge.valid_from)
    ends = {"source_id": judged.from_uid, "target_id": judged.to_uid}
    verdict = {"relation": edge.verdict, "judgment_status": "judged", "confidence": edge.confidence}
    grounds = {"reason": edge.reasoning, "evidence": edge.evidence, "marked_by_kind": edge.made_by}
    return {
        "id": edge.id,
        "sync_id": edge.judgment_id,
        **ends,
        **verdict,
        **grounds,
        "created_at": at,
        "updated_at": at,
    }


def _outcomes(request: p.JudgeMany, outcomes: list[p.JudgmentOutcome]) -> Json:
    def outcome(one: p.JudgmentOutcome) -> Json:
        if one.judged:
            return {"status": "success", "relation": _relation(one.judged)}
        return {"status": "error", "error": one.error}

    pairs = enumerate(zip(request.judgments, outcomes, strict=True))
    return {"outcomes": [{"index": n, "judgment_id": asked.judgment_id, **outcome(one)} for n, (asked, one) in pairs]}


def _finalized(_: p.FinalizeSession, done: p.Finalized) -> Json:
    return {
        "result": f"Session {done.session_id} {'was finalized already' if done.already_finalized else 'finalized'}",
        "session_id": done.session_id,
        "state": "already_finalized" if done.already_finalized else "finalized",
        "summary_id": done.summary_id,
        "summary_sync_id": done.summary_uid,
        "already_finalized": done.already_finalized,
    }


def _not_finalized(error: CortexError) -> Json:
    return {"error_code": _FINALIZING.get(error.code, "session_finalize_failed"), "message": str(error)}


def _as_it_is(_: object, reply: object) -> object:
    return reply


VOICES: dict[Kind, Voice] = {
    p.GetCurrentProject: Voice(_as_it_is),
    p.ListProjects: Voice(_projects),
    p.MergeProjects: Voice(_merged),
    p.SearchPrompts: _wrapped(_prompts),
    p.Pin: Voice(_pinned),
    p.Unpin: Voice(_pinned),
    p.Review: _wrapped(_reviewed),
    p.Diagnose: Voice(_diagnosis),
    p.Judge: Voice(lambda _, judged: {"relation": _relation(judged)}),
    p.JudgeMany: Voice(_outcomes),
    p.Compare: Voice(lambda _, judged: {"sync_id": judged.edge.judgment_id}),
    p.FinalizeSession: _wrapped(_finalized, _not_finalized),
}
