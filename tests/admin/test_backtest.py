from cortex_client import protocol as p
from tests.transcripts import IMPORT_ERROR

ASSERTION = "E   AssertionError: assert 'a-' == 'a'\n1 failed"


def test_a_history_is_replayed_in_order_and_nothing_is_kept(shop):
    overlapping = shop.session().add("user", "Start before the first has ended")
    first = shop.session().fails("go test", ASSERTION).fails("yq .", "sh: yq: not found")
    overlapping.fails("yq .", "sh: yq: not found")
    first.recovers()
    for _ in range(3):
        shop.session().fails("python -m pytest", IMPORT_ERROR).fails("python -m pytest", IMPORT_ERROR)
    shop.session().fails("go test", ASSERTION).passes("yq .")
    done = shop.box.ctl("backtest", first.path.parent)
    assert (done["sessions"], done["commands"], done["failures"]) == (6, 13, 11)
    assert done["repeats"] == {"total": 4, "briefed": 3, "warned": 3, "answered": 3, "any": 3}
    assert done["errors"] == {"total": 2, "briefed": 1, "warned": 1, "answered": 1, "any": 1}
    assert (done["setup_repeats"]["total"], done["warnings"], done["false_alarms"]) == (3, 7, 1)
    assert min(done["tokens"].values()) > 0
    assert shop.call(p.Backtest([str(first.path.parent)])).repeats.total == 4
    assert (shop.lessons("all"), list(shop.box.store.glob("backtest*"))) == ([], [])
