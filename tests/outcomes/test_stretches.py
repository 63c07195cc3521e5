"""A long session is judged a stretch at a time."""

from cortexd.outcomes.stretches import FIRST_STEPS, LAST_STEPS


def test_tasks_come_out_whole_wherever_a_stretch_ends_and_a_very_long_one_by_its_ends(shop):
    past, lengths = shop.session(), [0, 396, 1, 450, FIRST_STEPS + LAST_STEPS + 300]
    for number, length in enumerate(lengths):
        past.add("user", f"Add the report number {number} to the ledger").edits(f"report{number}.py", "a", "b")
        for _ in range(length):
            past.tool("Grep", {"pattern": "total"})
        past.fails("pytest", "E   assert 1 == 2\n=== 1 failed in 0.1s ===") if number % 2 else past.passes("pytest")
    assert [(task.outcome, task.steps) for task in shop.tasks(past)] == [
        ("failure" if number % 2 else "success", length + 2) for number, length in enumerate(lengths)
    ]
