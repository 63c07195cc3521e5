"""Deep Memory Retrieval (Packer et al., MemGPT, arXiv 2310.08560), on Multi-Session Chat.

Run from the repository's root: .venv/bin/python -m bench.dmr msc_self_instruct.jsonl

It names no evidence, so only a proxy is printed, which is not its accuracy. It has no format for answers either: they
are lines of {question, answer, hypothesis}.
"""

import re
from datetime import UTC, datetime, timedelta
from typing import Annotated, TypedDict

from msgspec import Meta

from bench import conversations, datasets, reader, retrieval

# The file gives only how long before the last session each other one was.
LAST_SESSION = datetime(2024, 1, 1, 12, tzinfo=UTC)
_SPAN = re.compile(r"(\d{1,4}) (hour|day|week)s?")


class Turn(TypedDict):
    text: str


class Earlier(TypedDict):
    dialog: list[Turn]
    time_back: str


class Question(TypedDict):
    B: Annotated[str, Meta(pattern=r"\S")]
    A: str


class Sample(TypedDict):
    previous_dialogs: list[Earlier]
    dialog: Annotated[list[Turn], Meta(min_length=1)]
    self_instruct: Question


def conversation_of(number, sample):
    earlier = [(LAST_SESSION - _span(one["time_back"], number), one["dialog"]) for one in sample["previous_dialogs"]]
    turns = {
        (session, place): conversations.Turn(at, f"Speaker {1 + place % 2}: {turn['text']}")
        for session, (at, said) in enumerate([*earlier, (LAST_SESSION, sample["dialog"])])
        for place, turn in enumerate(said)
    }
    return conversations.Conversation(f"conversation-{number}", turns)


def _span(text, number):
    if _SPAN.sub("", text).strip() not in ("", "ago"):
        raise SystemExit(f"record {number} has the time_back {text!r}, and this benchmark writes '2 days 5 hours'")
    return sum((timedelta(**{f"{unit}s": int(count)}) for count, unit in _SPAN.findall(text)), timedelta())


def main(arguments=None):
    reader.add_options(parser := retrieval.parser(__doc__, "conversations"))
    options = parser.parse_args(arguments)
    samples = datasets.read(options.path, Sample, options.limit)
    pairs, scored = [(one["self_instruct"], conversation_of(number, one)) for number, one in enumerate(samples, 1)], []
    with reader.opened(options) as model, conversations.memory(options, [one for _, one in pairs]) as search:
        for asked, conversation in pairs:
            question, answer = asked["B"], asked["A"]
            found = {"Cortex": search(conversation, question), "BM25": conversation.baseline().best(question)}
            for system, places in found.items():
                context = " ".join(conversation.turns[place].text for place in places)
                if (share := retrieval.words_found(answer, question, context)) is not None:
                    scored.append((["all"], system, {"answer's words": share}))
            if model:
                hypothesis = model.answer(question, conversation.records(found["Cortex"]))
                model.write({"question": question, "answer": answer, "hypothesis": hypothesis})
    print("A proxy for the first ten hits, and not the benchmark's accuracy")
    retrieval.table(scored)


if __name__ == "__main__":
    main()
