import pytest
from detection_samples import write_tree

import splitkeep as sk
from splitkeep._core.key_rules import read_keys
from splitkeep._input.folders.listed_names import files_listed


def meant(*keys):
    rows = sk.freeze("s.json", "set", stratify=False)._rows
    return files_listed(read_keys(list(keys), "id"), rows).to_list()


@pytest.mark.parametrize(
    "key",
    [
        "3",
        3,
        "3.jpg",
        "pics/3",
        "pics/3.jpg",
        "./pics/3.jpg",
        "/home/ann/set/pics/3.jpg",
        r"C:\set\pics\3.jpg",
    ],
)
def test_a_listed_example_brings_its_annotations(key):
    write_tree("pics/{}.jpg", "boxes/{}_gt.xml", range(20))
    assert meant(key) == ["boxes/3_gt.xml", "pics/3.jpg"]


def test_an_annotation_means_itself_and_an_unknown_name_stays():
    write_tree(numbers=range(20))
    assert meant("labels/3.txt", "99", "other/4.jpg") == ["99", "other/4.jpg", "labels/3.txt"]


def test_a_name_that_fits_two_examples_is_refused():
    write_tree("a/{}.jpg", "a/{}.txt", range(20))
    write_tree("b/{}.jpg", "b/{}.txt", [3])
    with pytest.raises(sk.SplitkeepError, match="'3' fits 'a/3.jpg', 'b/3.jpg'"):
        meant("3")
    assert meant("b/3") == ["b/3.jpg", "b/3.txt"]
