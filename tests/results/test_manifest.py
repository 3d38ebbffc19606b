import numpy as np
import pytest

import splitkeep as sk


def test_seven_and_its_text_are_one_key(path):
    first = sk.freeze(path, range(5, 50))
    assert sk.freeze(path, [str(n) for n in range(5, 50)]) == first
    assert (sk.freeze(path, [*map(str, range(5, 50)), "x"]).column()[:-1] == first.column()).all()
    assert sk.load(path, range(5, 50)) == first


def test_the_recipe(path):
    data = {"a": range(5, 45), "b": ["x"] * 40, "g": np.arange(40) // 2}
    sk.freeze(path, data, id=["a", "b"], group="g", stratify=np.arange(40) % 2, salt="v2")
    recipe = sk.read_manifest(path).recipe
    assert (recipe["id"], recipe["group"], recipe["stratify"]) == (["a", "b"], "g", "(values)")
    assert (recipe["ratios"], recipe["salt"]) == ({"train": 0.8, "val": 0.2}, "v2")


def test_lookup_refuses_an_unknown_id(path):
    sk.freeze(path, range(10))
    with pytest.raises(sk.SplitkeepError, match="does not know the ids 99"):
        sk.read_manifest(path).lookup([1, 99])
    assert sk.read_manifest(path).lookup([99], unknown="exclude").tolist() == [None]
