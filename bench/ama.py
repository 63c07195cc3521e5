"""AMA-Bench (Zhao et al., arXiv 2602.22769): questions about one long run of an agent.

Run from the repository's root: .venv/bin/python -m bench.ama open_end_qa_set.jsonl

Each run is ingested as a transcript in which every action is a command. A question's context is the steps that it names
by number, and the ten best others that `cortexctl steps` finds. The baseline has the same named steps, and searches the
file's own text. Only proxies are printed, which are not the benchmark's accuracy. The answers are lines of
{episode_id, answer_list}.
"""

import functools
import re
import uuid
from typing import Annotated, TypedDict

from msgspec import Meta

from bench import datasets, reader, retrieval
from cortex_client import protocol as p
from tests.transcripts import Transcript

MOST_NAMED = MOST_FOUND = 10
_SPAN = re.compile(r"(\d+)(?: ?(?:-|\u2013|to|through) ?(?:step )?(\d+))?", re.I)
_STEPS = re.compile(rf"\b(?:step|turn)s? ({_SPAN.pattern}(?:(?:,|,? and) {_SPAN.pattern})*)", re.I)


class Turn(TypedDict):
    turn_idx: int
    action: str | None
    observation: str | None


class Question(TypedDict):
    question: Annotated[str, Meta(pattern=r"\S")]
    answer: str


class Episode(TypedDict):
    episode_id: int | str
    task: str
    domain: str
    trajectory: Annotated[list[Turn], Meta(min_length=1)]
    qa_pairs: list[Question]


def session_of(number):
    return str(uuid.uuid5(uuid.NAMESPACE_OID, f"episode {number}"))


def load(episodes, box, call):
    """No action is run."""
    for number, episode in enumerate(episodes):
        transcript = Transcript(box.home / "history", box.folder)
        transcript.id = session_of(number)
        transcript.add("user", episode["task"])
        for turn in episode["trajectory"]:
            transcript.passes(turn["action"] or "", turn["observation"] or "")
    stored = call(p.Ingest([str(box.home / "history")])).steps
    if stored != (turns := sum(len(episode["trajectory"]) for episode in episodes)):
        raise SystemExit(f"Cortex stored {stored:,} of the {turns:,} steps, so no score would hold")


def named(text, indexes):
    """Those of `indexes` that a text names, as in "step 4" or "steps 7-9 and 12"."""
    spans = [(int(a), int(b or a)) for found in _STEPS.finditer(text) for a, b in _SPAN.findall(found[1])]
    return list(dict.fromkeys(at for first, last in spans for at in indexes if first <= at <= last))


class Run:
    """An episode as each system has it. Both give steps as their text, by the benchmark's index."""

    def __init__(self, call, number, episode):
        self._call, self._session = call, session_of(number)
        self._texts = {one["turn_idx"]: _text(one["action"], one["observation"]) for one in episode["trajectory"]}
        self.indexes, self._baseline = [one["turn_idx"] for one in episode["trajectory"]], retrieval.Bm25(self._texts)

    def contexts(self, question):
        own, depth = named(question, self.indexes)[:MOST_NAMED], MOST_NAMED + MOST_FOUND
        stored = {}
        for index in own:
            stored |= self._steps(start=self.indexes.index(index) + 1, limit=1)
        found = {
            "Cortex": (stored, self._steps(query=question, limit=depth)),
            "BM25": (
                {at: self._texts[at] for at in own},
                {at: self._texts[at] for at in self._baseline.best(question, depth)},
            ),
        }
        return {
            system: given | dict([hit for hit in hits.items() if hit[0] not in given][:MOST_FOUND])
            for system, (given, hits) in found.items()
        }

    def _steps(self, **asked):
        steps = self._call(p.ListSteps(self._session, **asked))
        return {self.indexes[step.number - 1]: _text(step.action, step.output) for step in steps}


def _text(action, observation):
    return f"{action or ''}\n{observation or ''}"


def scores(episode, pair, indexes, system, context):
    question, answer = pair["question"], pair["answer"]
    groups = ["all", episode["domain"]]
    if (share := retrieval.words_found(answer, question, "\n".join(context.values()))) is not None:
        size = sum(map(len, context.values())) / 1000
        yield [f"words: {group}" for group in groups], system, {"answer's words": share, "k characters": size}
    if cited := set(named(answer, indexes)) - set(named(question, indexes)):
        yield (
            [f"steps: {group}" for group in groups],
            system,
            {"answer's steps": len(cited & set(context)) / len(cited)},
        )


def main(arguments=None):
    reader.add_options(parser := retrieval.parser(__doc__, "episodes"))
    options = parser.parse_args(arguments)
    episodes, scored = list(datasets.read(options.path, Episode, options.limit)), []
    with reader.opened(options) as model, retrieval.cortex(options, functools.partial(load, episodes)) as (_, call):
        for number, episode in enumerate(episodes):
            run, answers = Run(call, number, episode), []
            for pair in episode["qa_pairs"]:
                contexts = run.contexts(pair["question"])
                for system, context in contexts.items():
                    scored += scores(episode, pair, run.indexes, system, context)
                if model:
                    steps = [f"Step {at}: {text}" for at, text in sorted(contexts["Cortex"].items())]
                    answers.append(model.answer(pair["question"], [f"Task: {episode['task']}", *steps]))
            if model:
                model.write({"episode_id": episode["episode_id"], "answer_list": answers})
    print("Proxies for the context of each question, and not the benchmark's accuracy")
    retrieval.table(scored)


if __name__ == "__main__":
    main()
