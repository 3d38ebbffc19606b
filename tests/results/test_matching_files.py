import os
from pathlib import Path

import pytest

import splitkeep as sk
from samples import PETS, write


class ImageFolder:
    """Lists files as torchvision does: by class, then folder by folder, and only images."""

    def __init__(self, root):
        self.samples = [
            (os.path.join(folder, name), label)
            for label, top in enumerate(sorted(entry.path for entry in os.scandir(root) if entry.is_dir()))
            for folder, _, names in sorted(os.walk(top))
            for name in sorted(names)
            if name.endswith(".jpg")
        ]

    def __len__(self):
        return len(self.samples)

    def __getitem__(self, at):
        return self.samples[at]


def test_a_split_lines_up_with_an_image_folder():
    write([*PETS, "pets/cat-big/1.jpg"])
    val = sk.freeze("s.json", "pets")["val"]
    taken = val.take(ImageFolder("pets"))
    assert [Path(taken[at][0]) for at in range(len(val))] == [Path("pets", id) for id in val.ids]


@pytest.mark.parametrize(
    ("extra", "message"), [("pets/README.md", "has 40 rows"), ("pets/cat/0/deep.jpg", "not in that order")]
)
def test_an_image_folder_with_other_rows_is_refused_and_can_be_loaded(extra, message):
    write([*PETS, extra])
    frozen, dataset = sk.freeze("s.json", "pets"), ImageFolder("pets")
    with pytest.raises(sk.SplitkeepError, match=message):
        frozen["val"].take(dataset)
    ids = [Path(path).relative_to("pets") for path, _ in dataset.samples]
    val = sk.load("s.json", ids)["val"]
    assert len(val.take(dataset)) == len(val)
    assert set(val.ids) == set(frozen["val"].ids) - {"README.md"}
