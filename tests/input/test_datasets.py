import shutil
from pathlib import Path

import datasets
import numpy as np
import pytest
import torch
from PIL import Image
from vision import torchvision

import splitkeep as sk
from samples import by_id

ImageFolder = torchvision.datasets.ImageFolder


def draw(path, seed):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(np.random.default_rng(seed).integers(0, 255, (8, 8, 3), np.uint8)).save(path)


@pytest.fixture(autouse=True)
def _plants():
    for n in range(40):
        draw(f"plants/{'leaf' if n % 2 else 'leaf blight'}/{n}.png", n)


def image_folder():
    dataset = datasets.load_dataset("imagefolder", data_dir="plants", cache_dir="cache", split="train")
    return dataset.cast_column("image", datasets.Image(decode=False))


def embedded():
    images = [{"bytes": path.read_bytes(), "path": None} for path in Path("plants").glob("*/*")]
    return datasets.Dataset.from_dict({"picture": images}).cast_column("picture", datasets.Image())


class Named:
    def __init__(self, root):
        self.where = Path(root)
        self.names = sorted(
            (path.relative_to(root).as_posix() for path in Path(root).glob("*/*")), reverse=True
        )

    def __len__(self):
        return len(self.names)

    def __getitem__(self, row):
        return self.where / self.names[row]


KINDS = {
    "torchvision": lambda: ImageFolder("plants"),
    "own": lambda: Named("plants"),
    "hugging face": lambda: image_folder().shuffle(seed=0),
    "scan": lambda: sk.scan("plants"),
    "subset": lambda: torch.utils.data.Subset(ImageFolder("plants"), np.arange(40)[::-1]),
}


@pytest.mark.parametrize("kind", KINDS.values(), ids=KINDS)
def test_a_dataset_meets_a_folders_manifest_by_path(kind):
    frozen, dataset = sk.freeze("s.json", "plants"), kind()
    loaded = sk.load("s.json", dataset)
    assert by_id(loaded) == by_id(frozen)
    assert len(loaded["val"].take(dataset)) == 8
    assert sk.check("s.json", dataset).checked == sk.check("s.json", "plants").checked
    assert sk.freeze("s.json", dataset).revision == frozen.revision


def test_hugging_face_lists_a_folder_in_another_order():
    val, dataset = sk.freeze("s.json", "plants")["val"], image_folder()
    with pytest.raises(sk.SplitkeepError, match="not in that order"):
        val.take(dataset)
    taken = sk.load("s.json", dataset)["val"].take(dataset)
    assert {row["image"]["path"].split("plants/")[1] for row in taken} == set(val.ids)


def test_torchvision_lines_up_with_the_folder_until_its_samples_are_reordered():
    val, dataset = sk.freeze("s.json", "plants")["val"], ImageFolder("plants")
    assert [dataset.samples[row][0] for row in val.take(dataset).indices] == [
        f"plants/{id}" for id in val.ids
    ]
    dataset.samples = dataset.samples[::-1]  # `imgs` keeps the old order
    with pytest.raises(sk.SplitkeepError, match="not in that order"):
        val.take(dataset)
    rows = sk.load("s.json", dataset)["val"].take(dataset).indices
    assert {dataset.samples[row][0] for row in rows} == {f"plants/{id}" for id in val.ids}


def test_a_dataset_of_one_class_keeps_the_folders_ids_also_for_new_files():
    frozen = by_id(sk.freeze("s.json", "plants", near=False))
    leaves = torch.utils.data.Subset(ImageFolder("plants"), range(20))
    assert by_id(sk.load("s.json", leaves)) == {id: name for id, name in frozen.items() if "leaf/" in id}
    draw("plants/leaf/new.png", 99)
    added = sk.freeze("s.json", torch.utils.data.Subset(ImageFolder("plants"), [20]), append=True)
    assert list(by_id(added)) == ["leaf/new.png"]


def test_copies_are_checked_where_the_files_can_be_reached():
    frozen = sk.freeze("s.json", "plants")
    shutil.copy(f"plants/{frozen['train'].ids[0]}", f"plants/{frozen['val'].ids[0]}")
    dataset = ImageFolder("plants")
    assert frozen["val"].ids[0] in sk.check("s.json", dataset).leaking
    shutil.rmtree("plants")
    assert by_id(sk.load("s.json", dataset)) == by_id(frozen)
    assert not (report := sk.check("s.json", dataset))
    assert "content" in report.unchecked
    with pytest.raises(sk.SplitkeepError, match="cannot be read from here"):
        sk.freeze("s.json", dataset)


def test_images_that_hugging_face_holds_itself_are_known_by_their_bytes():
    shutil.copy("plants/leaf/1.png", "plants/leaf/copy.png")
    assert by_id(sk.freeze("s.json", "plants")) == by_id(sk.load("s.json", embedded()))


def test_ids_that_are_passed_still_name_a_datasets_rows():
    ids = [f"row{n}" for n in range(40)]
    assert sk.freeze("s.json", ImageFolder("plants"), id=ids) == sk.freeze("t.json", ids)
    assert sk.load("s.json", ImageFolder("plants"), id=ids) == sk.load("t.json", ids)


def test_only_the_listed_files_are_read_and_each_must_exist():
    frozen, dataset = sk.freeze("s.json", "plants"), Named("plants")
    Path("plants/leaf/broken.png").symlink_to("nowhere")
    assert by_id(sk.load("s.json", dataset)) == by_id(frozen)
    Path("plants/leaf/1.png").unlink()
    with pytest.raises(sk.SplitkeepError, match="leaf/1.png"):
        sk.load("s.json", dataset)


def test_a_dataset_of_images_meets_the_manifest_of_images_and_masks():
    for n in range(20):
        draw(f"roads/imgs/r{n}.jpg", n)
        Path("roads/gt").mkdir(exist_ok=True)
        Image.fromarray(np.eye(8, k=n % 3, dtype=np.uint8) * 255).save(f"roads/gt/r{n}_mask.png")
    frozen, dataset = by_id(sk.freeze("s.json", "roads")), Named("roads")
    dataset.names = [name for name in dataset.names if "imgs" in name]
    assert by_id(sk.load("s.json", dataset)) == {id: name for id, name in frozen.items() if "imgs" in id}
    assert sk.check("s.json", dataset)
    assert sk.freeze("s.json", dataset).revision == sk.load("s.json", "roads").revision == 1


@pytest.mark.parametrize("kind", KINDS.values(), ids=KINDS)
def test_a_new_manifest_of_a_dataset_serves_its_folder(kind):
    shutil.copy("plants/leaf/1.png", "plants/leaf blight/0.png")
    splits = sk.freeze("s.json", kind(), ratios={"train": 0.5, "val": 0.5})
    assert splits.summary().counts.tolist() == [[10, 10], [10, 10]]
    assert by_id(splits)["leaf/1.png"] == by_id(splits)["leaf blight/0.png"]
    assert by_id(sk.load("s.json", "plants")) == by_id(splits)
    assert by_id(sk.split(kind())) == by_id(sk.split("plants"))
    assert not sk.freeze("t.json", kind(), stratify=False).summary().counts.size
    by_folder = sk.freeze(
        "u.json", kind(), group="folder", content=False, near=False, ratios={"a": 0.5, "b": 0.5}
    )
    assert len({Path(id).parent for id in by_folder["a"].ids}) == 1


def test_embedded_images_need_no_folder():
    dataset = embedded()
    val = sk.freeze("s.json", dataset)["val"]
    shutil.rmtree("plants")
    assert set(sk.load("s.json", dataset.shuffle(seed=0))["val"].ids) == set(val.ids)
    assert len(val.take(dataset)) == 8
    with pytest.raises(sk.SplitkeepError, match="not in that order"):
        val.take(dataset.shuffle(seed=0))


def test_a_group_alone_is_still_the_only_key_of_a_table():
    dataset = embedded().add_column("plant", [f"p{n // 2}" for n in range(40)])
    assert sk.freeze("s.json", dataset, group="plant") == sk.freeze(
        "t.json", dataset.select_columns("plant"), group="plant"
    )


def test_datasets_are_audited_and_adopted():
    for n in range(12):
        draw(f"given/{'train' if n < 8 else 'val'}/{'ab'[n % 2]}/{n}.png", n)
    both = ImageFolder("given/train") + ImageFolder("given/val")
    assert sk.adopt("s.json", both).column().tolist() == ["train"] * 8 + ["val"] * 4
    shutil.copy("given/train/a/0.png", "given/val/a/8.png")
    assert [leak.splits for leak in sk.audit(both).leaks] == [
        {"train": ["train/a/0.png"], "val": ["val/a/8.png"]}
    ]
    assert sk.audit(ImageFolder("plants"), split=["train"] * 30 + ["val"] * 10).ok
