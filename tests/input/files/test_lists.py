from pathlib import Path

import pytest

import splitkeep as sk
from samples import by_id


@pytest.mark.parametrize(
    "lines",
    [
        ["b.jpg 1"],
        ["000005 -1", "000007  1"],
        ["my cat.jpg 0", "my dog.jpg 1"],
        ["a.jpg,cat", "b.jpg,dog"],
        ["u1|Printing, in", "u2|in being"],
        ["utt_a the cat", "utt_b a dog"],
        ["u1 /data/u1.wav", "u2 /data/u2.wav"],
        ["ann yes", "bo no", "cy yes", "di no"],
        ["ann 0.5", "bo 0.7"],
    ],
)
def test_lines_with_more_than_an_id_are_refused_until_their_columns_are_named(saved, lines):
    text = "\n".join(lines)
    with pytest.raises(sk.SplitkeepError, match="more than an id.*columns="):
        saved(text, "list.txt").read([])
    assert saved(text, "list.txt", columns=["id"]).read([]).to_list() == lines


@pytest.mark.parametrize(
    "lines",
    [
        ["my cat.jpg", "your dog.jpg"],
        ["IMG_1 (2).jpg", "IMG_2 (2).jpg"],
        ["leaf blight/1.jpg", "leaf blight/2.jpg", "leaf spot/1.jpg"],
        ["Patient 1", "Patient 2", "Patient 3"],
        ["Ann Lee", "Bo Diaz", "Cy Lee"],
        ["Lee, Ann", "Diaz, Bo"],
        ["2024-01-01 00:00:00", "2024-01-02 00:00:00"],
        ["The cat sat.", "A dog ran off."],
    ],
)
def test_ids_with_spaces_are_ids(saved, lines):
    assert saved("\n".join(lines), "list.txt").read([]).to_list() == lines


def test_relabelling_a_list_moves_nobody(saved):
    def freeze(labels):
        text = "".join(f"{n}.jpg {label}\n" for n, label in enumerate(labels))
        return by_id(sk.freeze("s.json", saved(text, "list.txt", columns=["id", "label"]), id="id"))

    assert freeze("01" * 25) == freeze("0" * 50)


def test_a_list_of_whole_lines_grows_as_the_list_that_it_was(saved):
    lines = [f"{n}.jpg 1" for n in range(20)]
    frozen = sk.freeze("s.json", lines)
    assert sk.freeze("s.json", saved("\n".join(lines), "list.txt", columns=["line"])) == frozen


def test_one_name_with_two_labels_does_not_pass_an_audit():
    Path("train.txt").write_text("a.jpg 0\nb.jpg 1\n")
    Path("val.txt").write_text("b.jpg 0\nc.jpg 1\n")
    with pytest.raises(sk.SplitkeepError, match="columns="):
        sk.audit(split={"train": "train.txt", "val": "val.txt"})


def test_the_ids_of_a_list_are_its_first_column(saved):
    assert saved("a.jpg 0\nb.jpg 1\n", "l.txt", columns=["id", "y"]).read_ids().to_list() == [
        "a.jpg",
        "b.jpg",
    ]
    with pytest.raises(sk.SplitkeepError, match="is a table"):
        saved("id,y\na,0\n").read_ids()
