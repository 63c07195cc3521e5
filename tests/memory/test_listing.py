from cortex_client.protocol import (
    Archive,
    Delete,
    GetContext,
    GetStats,
    ListObservations,
    MergeProjects,
    Restore,
    Save,
    Update,
)


def test_the_counts_of_notes_follow_every_kind_of_change(cortex):
    for number, project in enumerate(["shop", "blog", "shop", "ledger", "ledger"]):
        cortex.call(Save(f"Note {number}", f"Text {number}", project=project))
    for change, count, projects in [
        (Update(1, title="Renamed"), 5, ["ledger", "shop", "blog"]),
        (Archive(2), 4, ["ledger", "shop"]),
        (Delete(3), 3, ["ledger", "shop"]),
        (Delete(3, hard_delete=True), 3, ["ledger", "shop"]),
        (Restore(2), 4, ["ledger", "blog", "shop"]),
        (Update(5, project=""), 4, ["ledger", "blog", "shop"]),
        (Delete(4, hard_delete=True), 3, ["blog", "shop"]),
        (MergeProjects(["shop"], "blog"), 3, ["blog"]),
    ]:
        cortex.call(change)
        assert ((stats := cortex.call(GetStats())).observations, stats.projects) == (count, projects), change


def test_notes_of_the_project_personal_ones_and_those_of_none_are_listed_once_and_in_order(box, cortex):
    places = [
        {},
        {"scope": "personal"},
        {"project": "shop", "scope": "personal"},
        {"project": None},
        {"project": "shop"},
    ]
    box.load(
        *(
            {"title": f"Note {id}", "created_at": f"2020-01-01 {id // 60:02}:{id % 60:02}:00"} | places[(id - 1) % 5]
            for id in range(1, 81)
        )
    )
    in_reach = [id for id in range(80, 0, -1) if id % 5]
    assert [note.id for note in cortex.call(GetContext()).observations] == in_reach[:20]
    assert [note.id for note in cortex.call(ListObservations(limit=7, offset=50))] == in_reach[50:57]
    assert [note.id for note in cortex.call(ListObservations(limit=3, offset=74, all_projects=True))] == [6, 5, 4]
    assert cortex.call(ListObservations(offset=2**63 - 1)) == []
