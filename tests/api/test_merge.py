import shutil

import numpy as np
import polars as pl

import splitkeep as sk
from samples import pins, visits


def test_merge_moves_nobody(path, branches):
    added = [visits(range(30, 50)), pl.concat([visits(range(50, 70)), visits(range(5), visit=1)])]
    for branch, data in zip(branches, added, strict=True):
        sk.freeze(branch, data, append=True)
    expected = pins(branches[0]) | pins(branches[1])
    assert sk.merge(*branches, branches[0]).revision == 3
    assert pins(branches[0]) == expected
    assert sk.check(branches[0], pl.concat([visits(range(30)), *added])).ok
    assert sk.merge(*branches, branches[0]).revision == 3


def test_a_person_that_the_branches_placed_differently(path, branches, refused):
    added = [visits(range(30, 60), visit=1), visits(range(45, 120), visit=2)]
    for branch, data in zip(branches, added, strict=True):
        sk.freeze(branch, data, append=True, ratios={"train": 0.5, "val": 0.5}, amend=True)
    sk.freeze(branches[1], data := visits([200, 201], visit=3), append=True)
    everything, out = pl.concat([visits(range(30)), *added, data]), path.with_stem("out")
    for options in ({}, {"on_conflict": "exclude"}):
        with refused(out, "placed the same person", sk.LeakError):
            sk.merge(*branches, out, **options)
    sk.merge(*branches, out, on_conflict="exclude", data=everything)
    splits = sk.load(out, everything)
    assert not set(splits["train"].take(everything)["person"]) & set(splits["val"].take(everything)["person"])
    before = pins(branches[0]) | pins(branches[1])
    assert pins(out).items() < before.items()
    assert {before[key] for key in splits.excluded.ids} == {"val"}


def test_merge_where_one_branch_mended_a_leak(path, branches, refused):
    data, splits = visits(range(30)), sk.load(path, visits(range(30)))
    train, val = (split.take(data)["person"][0] for split in splits.values())
    sk.freeze(branches[0], data.with_columns(pl.col("person").replace(train, val)), on_conflict="exclude")
    assert (
        sk.merge(*branches[::-1], path.with_stem("safe")).excluded == sk.read_manifest(branches[0]).excluded
    )
    sk.freeze(branches[1], visits(range(30), visit=1), append=True)
    with refused(path.with_stem("out"), val, sk.LeakError):
        sk.merge(*branches, path.with_stem("out"))


def test_merge_needs_a_base_to_know_which_branch_changed(path, branches, refused):
    sk.forget(branches[0], visits(range(30)), groups=["person-3"])
    sk.freeze(branches[1], visits(range(40)), ratios={"train": 0.5, "val": 0.5}, amend=True, metadata="v2")
    out = path.with_stem("out")
    with refused(out, "base="):
        sk.merge(*branches, out)
    for order in (branches, branches[::-1]):
        out.unlink(missing_ok=True)
        merged = sk.merge(*order, out, base=path)
        assert (merged.recipe["ratios"]["val"], merged.metadata, merged.forgotten) == (0.5, "v2", 1)
        assert pins(out).keys() == set(visits(range(40))["id"]) - {"scan-3-0"}


def test_merge_refuses_other_settings_row_numbers_and_a_third_file(new_path, refused):
    first, second, third, out = (new_path() for _ in range(4))
    sk.freeze(first, range(5, 25))
    sk.freeze(second, range(5, 25), salt=1)
    with refused(out, "disagree on salt"):
        sk.merge(first, second, out)
    with refused(second, "would be lost"):
        sk.merge(first, first, second)
    sk.freeze(third, range(20), stratify=np.arange(20) % 2)
    shutil.copy(third, second)
    sk.freeze(second, range(25), stratify=np.arange(25) % 2)
    sk.freeze(third, range(30), stratify=np.minimum(np.arange(30) % 2 + np.arange(30) // 20, 1))
    with refused(out, "row numbers"):
        sk.merge(second, third, out)
