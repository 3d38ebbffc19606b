import glob
from pathlib import Path

import numpy as np
import pytest
import torch

import splitkeep as sk
from samples import PETS, write


class Globbed(torch.utils.data.Dataset):
    def __init__(self, paths):
        self.images = list(paths)

    def __len__(self):
        return len(self.images)

    def __getitem__(self, row):
        return self.images[row]


class Picked:
    def __init__(self, inner, chosen):
        self.inner, self.chosen = inner, chosen

    def __len__(self):
        return len(self.chosen)

    def __getitem__(self, row):
        return self.inner[self.chosen[row]]


NAMESAKES = [f"pets/{kind}/{n}.jpg" for kind in ("cat", "dog") for n in range(20)]


def frozen(files):
    write(files)
    return sk.freeze("s.json", "pets", companions=False)["val"], sk.scan("pets")["path"].to_list()


@pytest.mark.parametrize("files", [PETS, NAMESAKES, [*NAMESAKES, "pets/0.jpg", "pets/cat/old/1.jpg"]])
@pytest.mark.parametrize(
    "spell", [str, Path, lambda path: Path(path).absolute(), lambda path: path[:-3] + "npy"]
)
def test_a_file_list_under_any_name_is_compared(files, spell):
    val, paths = frozen(files)
    assert list(val.take(Globbed(map(spell, paths)))) == [spell(f"pets/{id}") for id in val.ids]
    cats = sum("cat" in path for path in paths)
    for other in (paths[::-1], paths[cats:] + paths[:cats]):
        with pytest.raises(sk.SplitkeepError, match="not in that order"):
            val.take(Globbed(map(spell, other)))


def test_a_wrapper_of_ones_own_is_seen_through():
    val, paths = frozen(PETS)
    backwards = list(range(39, -1, -1))
    assert list(val.take(Picked(Globbed(paths[::-1]), backwards))) == [f"pets/{id}" for id in val.ids]
    for inner in (Globbed(paths), paths):
        with pytest.raises(sk.SplitkeepError, match="not in that order"):
            val.take(Picked(inner, backwards))


def test_a_list_that_is_not_read_neither_clears_nor_condemns_a_dataset():
    val, paths = frozen(PETS)
    dataset = Globbed(paths)
    dataset.as_found, dataset.numbers = paths[::-1], list(range(39, -1, -1))
    assert list(val.take(dataset)) == [f"pets/{id}" for id in val.ids]
    dataset.images, dataset.as_found = dataset.as_found, dataset.images
    with pytest.raises(sk.SplitkeepError, match="not in that order"):
        val.take(dataset)


def test_data_with_no_ids_needs_a_split_of_its_own():
    val, paths = frozen(NAMESAKES)
    pixels = np.arange(40.0)
    for data in (
        pixels,
        [Path(path).name for path in paths],
        torch.utils.data.TensorDataset(torch.zeros(40)),
    ):
        with pytest.raises(sk.SplitkeepError, match=r"none of its ids.*sk.scan\(folder\)"):
            val.take(data)
    assert val.take((paths, pixels))[1].tolist() == val.indices.tolist()
    assert sk.load("s.json", sk.scan("pets"))["val"].take(pixels).tolist() == val.indices.tolist()
    assert len(sk.load("s.json", Globbed(glob.glob("pets/*/*")))["val"].take(pixels)) == len(val)
