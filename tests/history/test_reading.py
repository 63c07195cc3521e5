"""Transcripts, from bytes to steps and messages."""

import gzip
import json

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cortexd.history import transcript
from cortexd.history.model import MAX_RECORD_BYTES, Batch, Cursor
from tests.sandbox import DATA
from tests.transcripts import Transcript

CHATS = sorted(DATA.glob("gemini/tmp/*/chats/session-*.jsonl"))
RECORDINGS = sorted([*DATA.glob("claude-code/projects/**/*.jsonl"), *DATA.glob("codex/sessions/**/*.jsonl")])
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=5) | st.sampled_from(["\ud800", "\0", 1 << 70]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=3), inner, max_size=2),
    max_leaves=3,
)


@pytest.fixture(scope="module")
def scratch(tmp_path_factory):
    (chats := tmp_path_factory.mktemp("reading") / "chats").mkdir()
    chats.with_name(".project_root").write_text("/home/dev/projects/ledger")
    return chats / "session.jsonl"


def read(path, cursor=None):
    return transcript.read(str(path), cursor or Cursor())


@given(st.sampled_from(RECORDINGS + CHATS), st.lists(st.floats(0, 1), max_size=4))
def test_a_file_reads_the_same_wherever_its_writer_paused(scratch, recording, pauses):
    data, cursor, steps, messages = recording.read_bytes(), Cursor(), [], []
    for share in sorted([*pauses, 1]):
        scratch.write_bytes(data[: int(share * len(data))])
        batch = read(scratch, cursor)
        assert batch.skipped == 0
        cursor, steps, messages = batch.cursor, steps + batch.steps, messages + batch.messages
    assert (steps, messages) == (read(scratch).steps, read(scratch).messages)


@settings(max_examples=300)
@given(st.sampled_from(RECORDINGS + CHATS), st.randoms(use_true_random=False), JSON)
def test_a_wrong_value_anywhere_stops_no_reading(scratch, recording, chance, value):
    records = [json.loads(line) for line in recording.read_text().splitlines()]
    parent = chance.choice(
        [record for record in records if record.keys() & {"message", "payload", "content"}] or records
    )
    while True:
        key = chance.choice(list(parent) if isinstance(parent, dict) else range(len(parent)))
        if not (parent[key] and isinstance(parent[key], dict | list) and chance.random() < 0.8):
            break
        parent = parent[key]
    parent[key] = value
    scratch.write_text("".join(json.dumps(record) + "\n" for record in records))
    batch = read(scratch)
    assert batch.cursor.offset == scratch.stat().st_size
    assert msgspec.msgpack.decode(msgspec.msgpack.encode(batch), type=Batch) == batch  # So it can be stored.


def test_half_a_character_in_a_folder_or_an_open_calls_id_can_be_stored(tmp_path):
    call = {"type": "tool_use", "id": "a\udfff", "name": "Bash", "input": {"command": "ls"}}
    cursor = read(Transcript(tmp_path, "/p\ud800").add("assistant", [call]).path).cursor
    assert (cursor.folder, list(cursor.calls)) == ("/p?", ["a?"])


@pytest.mark.parametrize("at", ["0001-01-01T00:00:00Z", "9999-12-31T23:59:59.999Z"])
def test_a_time_at_an_end_of_the_calendar_is_a_broken_line(tmp_path, at):
    batch = read(Transcript(tmp_path, "/p").tool("mem_search", {}, timestamp=at).add("user", "a", timestamp=at).path)
    assert (batch.skipped, batch.steps, batch.messages, batch.sessions) == (2, [], [], {})


@pytest.mark.parametrize(
    "saved", [lambda data: b"\xef\xbb\xbf" + data, lambda data: data.replace(b"\n", b"\r\n\r\n"), bytes.rstrip]
)
def test_a_bom_line_ends_and_blank_lines_change_nothing(scratch, saved):
    for recording in RECORDINGS + CHATS:
        scratch.write_bytes(recording.read_bytes())
        steps = read(scratch).steps
        scratch.write_bytes(saved(recording.read_bytes()))
        assert (read(scratch).steps, read(scratch).skipped) == (steps, 0)


def test_broken_and_oversized_lines_are_counted_and_the_rest_is_read(tmp_path):
    past = Transcript(tmp_path, "/p").passes("one")
    with past.path.open("ab") as file:
        file.write(b'{"cut\n\xff\xfe\n[]\n{"type": "user"}\n' + b"[" * 100_000 + b"\n")
        file.write(b'{"a": "' + b"x" * MAX_RECORD_BYTES + b'"}\n')
    first = read(past.passes("two").path)
    second = read(past.path, first.cursor)
    assert (first.skipped, [step.action for step in first.steps + second.steps]) == (6, ["one", "two"])


def test_a_replaced_file_is_read_from_its_start(tmp_path):
    old, new = Transcript(tmp_path, "/p").passes("old"), Transcript(tmp_path, "/p").passes("one").passes("two")
    assert [step.action for step in read(new.path, read(old.path).cursor).steps] == ["one", "two"]


def test_a_compressed_file_is_read(tmp_path):
    (packed := tmp_path / "a.jsonl.gz").write_bytes(gzip.compress(RECORDINGS[0].read_bytes()))
    assert read(packed).steps == read(RECORDINGS[0]).steps != []


def test_only_the_users_own_words_are_prompts(tmp_path):
    past = Transcript(tmp_path, "/p").add("user", "Fix it<system-reminder>injected</system-reminder>")
    past.add("user", "a summary", isCompactSummary=True).add("user", "a caveat", isMeta=True)
    past.add("user", "<command-name>/clear</command-name>").add("user", "a subagent's task", isSidechain=True)
    past.add("attachment", "", attachment={"type": "hook_additional_context", "content": ["staging uses port 6100"]})
    assert [message.text for message in read(past.path).messages] == ["Fix it"]


def test_a_codex_subagent_belongs_to_its_parents_session(scratch):
    meta, *rest = RECORDINGS[-1].read_text().splitlines(keepends=True)
    record = json.loads(meta)
    record["payload"] |= {"id": "child", "session_id": "parent", "parent_thread_id": "parent"}
    scratch.write_text("".join([json.dumps(record), "\n", *rest]))
    batch = read(scratch)
    assert ({(step.session_id, step.thread) for step in batch.steps}, batch.messages) == (
        {("parent", "parent/child")},
        [],
    )
