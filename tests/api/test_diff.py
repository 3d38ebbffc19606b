import splitkeep as sk
from samples import pins, visits


def test_diff(path, branches, new_path):
    grown = sk.freeze(branches[0], visits(range(40)), ratios={"train": 0.5, "val": 0.5}, amend=True)
    change = sk.diff(path, branches[0])
    assert change.added == {name: [key for key in grown[name].ids if key not in pins(path)] for name in grown}
    assert (change.moved, change.removed, list(change.settings)) == ([], {}, ["ratios"])
    assert sk.diff(branches[0], path).removed == change.added
    sk.freeze(other := new_path(), visits(range(30)), id="id", salt=1)
    moved = {
        (key, name, pins(other)[key], "id") for key, name in pins(path).items() if pins(other)[key] != name
    }
    assert set(sk.diff(path, other).moved) == moved != set()
