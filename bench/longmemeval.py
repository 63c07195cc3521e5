"""LongMemEval (Wu et al., arXiv 2410.10813): whether `mem_search` finds all the evidence for each question.

Run from the repository's root: .venv/bin/python -m bench.longmemeval longmemeval_s.json

The turns of both speakers are stored. A session ranks where its best turn does. Questions that should be declined are
answered but not scored. The answers are lines of {question_id, hypothesis}.
"""

import math
from typing import Annotated, NotRequired, TypedDict

from msgspec import Meta

from bench import conversations, datasets, reader, retrieval

# Enough turns for ten sessions, as a rule.
DEPTH = 100


class Turn(TypedDict):
    role: str
    content: str
    has_answer: NotRequired[bool]


class Question(TypedDict):
    question_id: str
    question_type: str
    question: Annotated[str, Meta(pattern=r"\S")]
    question_date: str
    haystack_session_ids: list[str]
    haystack_dates: list[str]
    haystack_sessions: Annotated[list[list[Turn]], Meta(min_length=1)]
    answer_session_ids: list[str]


def conversation_of(number, question):
    """The sessions' own ids are not stored, since they give away which have the answer."""
    where, turns = f"question {question['question_id']}", {}
    if len({len(question[f"haystack_{name}"]) for name in ("session_ids", "dates", "sessions")}) > 1:
        raise SystemExit(f"the three haystack lists of {where} differ in length")
    for session, (date, said) in enumerate(zip(question["haystack_dates"], question["haystack_sessions"], strict=True)):
        at = conversations.time_of(date, "%Y/%m/%d (%a) %H:%M", where)
        for place, turn in enumerate(said):
            turns[session, place] = conversations.Turn(at, f"{turn['role']}: {turn['content']}")
    return conversations.Conversation(f"question-{number}", turns)


def measures(found, evidence):
    every = {f"recall_all@{k}": evidence <= set(found[:k]) for k in (5, 10)}
    return every | {f"ndcg_any@{k}": ndcg(found, evidence, k) for k in (5, 10)}


def ndcg(found, evidence, k):
    """As the benchmark's authors have it, the first two places count alike."""
    worth = [1 / math.log2(max(place, 2)) for place in range(1, k + 1)]
    return sum(gain for gain, one in zip(worth, found, strict=False) if one in evidence) / sum(worth[: len(evidence)])


def scores(question, system, found):
    ids, sessions = question["haystack_session_ids"], question["haystack_sessions"]
    turns = {
        (at, place) for at, said in enumerate(sessions) for place, turn in enumerate(said) if turn.get("has_answer")
    }
    levels = {
        "session": (list(dict.fromkeys(ids[at] for at, _ in found)), set(question["answer_session_ids"])),
        "turn": (found, turns),
    }
    for level, (ranked, evidence) in levels.items():
        if evidence and not question["question_id"].endswith("_abs"):
            yield [f"by {level}", f"by {level}, {question['question_type']}"], system, measures(ranked, evidence)


def main(arguments=None):
    reader.add_options(parser := retrieval.parser(__doc__, "questions"))
    options = parser.parse_args(arguments)
    questions = datasets.read(options.path, Question, options.limit)
    pairs, scored = [(one, conversation_of(number, one)) for number, one in enumerate(questions, 1)], []
    with reader.opened(options) as model, conversations.memory(options, [one for _, one in pairs]) as search:
        for one, conversation in pairs:
            found = search(conversation, one["question"], DEPTH)
            scored += scores(one, "Cortex", found)
            scored += scores(one, "BM25", conversation.baseline().best(one["question"], DEPTH))
            if model:
                asked = f"(asked on {one['question_date']}) {one['question']}"
                answer = model.answer(asked, conversation.records(found[:10]))
                model.write({"question_id": one["question_id"], "hypothesis": answer})
    retrieval.table(scored)


if __name__ == "__main__":
    main()
