from datetime import timedelta

import pytest

from cortex_client import CortexError
from cortexd.core import settings

FILE = "search:\n  default_limit: 3\n\nmemory:\n  dedupe_window: 2h\n"


@pytest.mark.parametrize(
    "data",
    [FILE.encode(), FILE.encode("utf-8-sig"), FILE.encode("utf-16"), FILE.upper().replace("\n", "\r\n").encode()],
)
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, data):
    (tmp_path / "cortex.yaml").write_bytes(data)
    loaded = settings.load(tmp_path, {})
    assert (loaded.search.default_limit, loaded.memory.dedupe_window) == (3, timedelta(hours=2))


def test_variables_override_the_file_and_other_programs_are_ignored(tmp_path):
    (tmp_path / "cortex.yaml").write_text(FILE)
    variables = {"CORTEX_SEARCH_DEFAULT_LIMIT": "7", "CORTEX_HISTORY_FOLDERS": "/a:/b", "CORTEX_API_URL": "x"}
    loaded = settings.load(tmp_path, variables)
    assert (loaded.search.default_limit, loaded.history.folders) == (7, ("/a", "/b"))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("search:\n  vectr: true", "did you mean search.vector"),
        ("search:\n  default_limit: 0", "search.default_limit cannot be 0"),
        ("memory:\n  dedupe_window: soon", "such as 90s"),
        ("history:\n  folders: [here]", "must start with"),
        ("search: [", "cannot be read"),
        ("- a list", "must hold sections"),
    ],
)
def test_a_bad_setting_is_named(tmp_path, text, cause):
    (tmp_path / "cortex.yaml").write_text(text)
    with pytest.raises(CortexError, match=cause):
        settings.load(tmp_path, {})


def test_a_bad_setting_reaches_the_user_in_one_line_and_no_hook(box):
    box.env["CORTEX_BRIEF_TOKENS"] = "many"
    assert "brief.tokens cannot be 'many'" in box.refusal("stats")
    assert box.hook("SessionStart") == ""
