import shutil
from pathlib import Path

import pytest

import splitkeep as sk


def contents(folder):
    files = (path for path in Path(folder).rglob("[!.]*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_text() for path in files}


@pytest.fixture
def splits():
    for n in range(12):
        path = Path("photos", "cat" if n % 2 else "dog", f"{n}.jpg")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"picture {n}")
    return sk.freeze("s.json", "photos", ratios=sk.folds(3))


def test_copies_outlive_the_data_and_an_edit_does_not_reach_it(splits):
    originals = contents("photos")
    sk.export("s.json", "photos", copies="out", fold=1)
    parts = dict(zip(["train", "val"], splits.fold(1), strict=True))
    assert contents("out") == {f"{name}/{id}": originals[id] for name in parts for id in parts[name].ids}
    edited = Path("out/val", parts["val"].ids[0])
    with edited.open("r+") as file:
        file.write("edited")
    assert contents("photos") == originals
    with pytest.raises(sk.SplitkeepError, match="changed since"):
        sk.export("s.json", "photos", copies="out", fold=1)
    shutil.rmtree("photos")
    assert len(contents("out")) == 12


def test_copies_and_links_replace_each_other(splits):
    originals = contents("photos")
    for fold, form in enumerate(["links", "copies", "links"]):
        sk.export("s.json", root="photos", fold=fold, **{form: "out"})
        assert sorted(contents("out/val")) == sorted(splits[f"fold{fold}"].ids)
        assert len(contents("out")) == 12
        assert {path.is_symlink() for path in Path("out").rglob("*.jpg")} == {form == "links"}
    assert contents("photos") == originals


@pytest.mark.parametrize("first", ["links", "copies"])
@pytest.mark.parametrize("second", ["links", "copies"])
def test_an_export_that_is_now_the_data_is_not_replaced(splits, first, second):
    sk.export("s.json", "photos", fold=0, **{first: "out"})
    sk.freeze("inner.json", "out/train")
    before = contents("out")
    with pytest.raises(sk.SplitkeepError, match="reads as the data"):
        sk.export("inner.json", "out/train", **{second: "out"})
    assert contents("out") == before


def test_someone_elses_equal_file_is_not_taken_for_a_copy(splits):
    shutil.copytree("photos", "out/fold0")
    with pytest.raises(sk.SplitkeepError, match="did not write"):
        sk.export("s.json", "photos", copies="out")


def test_a_fold_must_exist(splits):
    with pytest.raises(sk.SplitkeepError, match="no fold 3"):
        sk.export("s.json", lists="out", fold=3)
    sk.freeze("plain.json", "photos")
    with pytest.raises(sk.SplitkeepError, match="are not folds"):
        sk.export("plain.json", lists="out", fold=0)


@pytest.mark.parametrize("with_data", [True, False])
def test_a_fold_in_time_trains_on_its_past_alone(with_data):
    days = {"name": [f"d{n:02}x" for n in range(12)], "day": list(range(12))}
    sk.freeze("s.json", days, id="name", time="day", ratios=sk.folds(3))
    assert sk.export("s.json", days if with_data else None, lists="out", fold=1).excluded == 4
    listed = {name: text.split() for name, text in contents("out").items()}
    assert listed == {"train.txt": days["name"][:4], "val.txt": days["name"][4:8]}
