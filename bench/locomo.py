"""LoCoMo (Maharana et al., ACL 2024): how much of each question's evidence `mem_search` finds.

Run from the repository's root: .venv/bin/python -m bench.locomo locomo10.json

Adversarial questions, and those that name no turn, are answered but not scored. The answers are the file's own `qa`,
each with MODEL_prediction added.
"""

import json
import re
from typing import Annotated, Any, NotRequired, TypedDict

from msgspec import Meta

from bench import conversations, datasets, reader, retrieval

CATEGORIES = {1: "multi-hop", 2: "temporal", 3: "open-domain", 4: "single-hop"}
_PLACE = re.compile(r"D:?(\d+):(\d+)")


class Question(TypedDict):
    question: Annotated[str, Meta(pattern=r"\S")]
    evidence: list[str]
    category: Annotated[int, Meta(ge=1, le=5)]


class Turn(TypedDict):
    speaker: str
    dia_id: Annotated[str, Meta(pattern=_PLACE.pattern)]
    text: str
    blip_caption: NotRequired[str | None]


class Sample(TypedDict):
    sample_id: str
    conversation: dict[str, Any]
    qa: list[Question]


def conversation_of(number, sample):
    given, turns = sample["conversation"], {}
    for session in sorted(int(found[1]) for key in given if (found := re.fullmatch(r"session_([1-9]\d*)", key))):
        key, where = f"session_{session}", f"session {session} of {sample['sample_id']}"
        at = conversations.time_of(str(given.get(f"{key}_date_time")), "%I:%M %p on %d %B, %Y", where)
        for turn in datasets.checked(given[key], list[Turn], where):
            image = f" [image: {turn['blip_caption']}]" if turn.get("blip_caption") else ""
            turns[_places(turn["dia_id"])[0]] = conversations.Turn(at, f"{turn['speaker']}: {turn['text']}{image}")
    if not turns:
        raise SystemExit(f"{sample['sample_id']} has no turns under session_1 and so on")
    return conversations.Conversation(f"conversation-{number}", turns)


def _places(text):
    """Some evidence has several ids in one string, or a colon too many."""
    return [(int(session), int(turn)) for session, turn in _PLACE.findall(text)]


def measures(found, evidence):
    return {
        "recall@10": retrieval.recall(found, evidence, 10),
        "MRR": retrieval.reciprocal_rank(found, evidence),
        "session hit@1": retrieval.hit([session for session, _ in found], {session for session, _ in evidence}, 1),
    }


def scores(search, sample, conversation):
    baseline = conversation.baseline()
    for one in sample["qa"]:
        evidence = conversation.turns.keys() & _places(" ".join(one["evidence"]))
        if evidence and one["category"] in CATEGORIES:
            groups = ["all", CATEGORIES[one["category"]]]
            yield groups, "Cortex", measures(search(conversation, one["question"]), evidence)
            yield groups, "BM25", measures(baseline.best(one["question"]), evidence)


def answer(model, search, pairs):
    try:
        for sample, conversation in pairs:
            for one in sample["qa"]:
                records = conversation.records(search(conversation, one["question"]))
                one[f"{model.model}_prediction"] = model.answer(one["question"], records)
    finally:
        json.dump([{"sample_id": sample["sample_id"], "qa": sample["qa"]} for sample, _ in pairs], model.file, indent=1)


def main(arguments=None):
    reader.add_options(parser := retrieval.parser(__doc__, "conversations"))
    options = parser.parse_args(arguments)
    samples = datasets.read(options.path, Sample, options.limit)
    pairs = [(sample, conversation_of(number, sample)) for number, sample in enumerate(samples, 1)]
    with reader.opened(options) as model, conversations.memory(options, [one for _, one in pairs]) as search:
        retrieval.table(score for pair in pairs for score in scores(search, *pair))
        if model:
            answer(model, search, pairs)


if __name__ == "__main__":
    main()
