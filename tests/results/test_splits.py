import numpy as np
import pytest

import splitkeep as sk
from samples import patients

TABLE = patients(0, 120)


@pytest.fixture
def splits():
    return sk.freeze("s.json", TABLE, id="id", group="patient", ratios=sk.folds(2, test=0.2))


def test_take_gives_every_split_in_the_datas_nesting(splits):
    taken = splits.take((TABLE, {"row": np.arange(120)}))
    assert list(taken) == ["fold0", "fold1", "test"]
    for name, (table, extra) in taken.items():
        assert table["id"].to_list() == splits[name].ids
        assert extra["row"].tolist() == splits[name].indices.tolist()


def test_a_hugging_face_dataset_gives_a_dataset_dict(splits):
    import datasets

    taken = splits.take(datasets.Dataset.from_polars(TABLE))
    assert isinstance(taken, datasets.DatasetDict)
    assert {name: list(part["id"]) for name, part in taken.items()} == {
        name: splits[name].ids for name in splits
    }


def test_take_refuses_data_in_another_order(splits):
    with pytest.raises(sk.SplitkeepError, match="order"):
        splits.take(TABLE.reverse())


def test_the_summary_lists_the_classes_that_are_short_of_the_floor():
    ids, labels = [f"r{n}" for n in range(104)], ["common"] * 100 + ["rare"] * 4
    splits = sk.freeze("floor.json", ids, stratify=labels, min_per_class=5)
    for summary in (splits.summary(), sk.read_manifest("floor.json").summary()):
        assert summary.short == summary.to_dict()["short"] == {"val": ["rare"]}
        assert "val has under 5 rows of: 'rare'." in repr(summary)
    assert sk.freeze("none.json", ids, stratify=labels).summary().short == {}
