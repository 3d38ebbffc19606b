"""A first freeze of nearly the same rows gives nearly the same split, so a lost manifest does little harm."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import splitkeep as sk

THREE = {"train": 0.8, "val": 0.1, "test": 0.1}


def table(rows, grouped, classes):
    """Columns whose first rows are the same for any `rows`. Later rows join old groups and found new ones."""
    chance = np.random.default_rng(0).random((rows, 2))
    group = np.maximum(np.arange(rows) // 4 - (chance[:, 0] * 100).astype(int), 0)
    labels = {"by group": group % 5, "mixed": (chance[:, 1] * 5).astype(int)}
    return {"group": group if grouped else None, "stratify": labels.get(classes)}


def moved(before, after):
    """The share of the held-out rows that are in another split."""
    held_out = before != "train"
    return np.mean(before[held_out] != after[: len(before)][held_out])


@pytest.mark.parametrize("more", [1, 600])
@pytest.mark.parametrize("classes", [None, "by group", "mixed"])
@pytest.mark.parametrize("grouped", [False, True])
def test_a_lost_manifest_moves_few_held_out_rows(grouped, classes, more, new_path):
    for salt in range(3):
        before, after = (
            sk.freeze(
                new_path(),
                [f"r{n}" for n in range(rows)],
                ratios=THREE,
                salt=salt,
                **table(rows, grouped, classes),
            ).column()
            for rows in (6000, 6000 + more)
        )
        assert moved(np.asarray(before), np.asarray(after)) < 0.1


@settings(max_examples=30)
@given(st.integers(1500, 3000), st.integers(1, 6), st.integers(1, 4), st.integers(2, 3), st.integers(0, 999))
def test_a_tenth_more_groups_move_few_rows(first_placing, count, largest, classes, holdouts, salt):
    random = np.random.default_rng(salt)
    groups = np.repeat(np.arange(count), random.integers(1, largest + 1, count))
    labels, old = random.integers(classes, size=count)[groups], groups < count * 10 // 11
    ratios = {"train": 0.7} | {f"part{n}": 0.3 / holdouts for n in range(holdouts)}
    before = first_placing(groups[old], labels[old], salt, ratios)
    assert moved(before, first_placing(groups, labels, salt, ratios)) < 0.1


@pytest.mark.parametrize("group_size", [1, 3])
def test_a_new_class_that_sorts_first_disturbs_no_other(first_placing, group_size):
    groups = np.arange(1500 * group_size + 1) // group_size
    labels = [f"class {group % 300}" for group in groups[:-1]]
    before = first_placing(groups[:-1], labels)
    assert moved(before, first_placing(groups, [*labels, "a new class"])) < 0.05


def test_a_row_that_changes_which_class_is_rarest_moves_few_rows(first_placing):
    groups, labels = np.arange(4000) // 4, np.arange(4000) % 2
    before = first_placing(groups, labels)
    assert moved(before, first_placing(np.append(groups, 0), np.append(labels, 0))) < 0.05


def test_another_salt_gives_another_split(first_placing):
    groups = np.arange(4000) // 4
    assert moved(first_placing(groups, salt=0), first_placing(groups, salt=1)) > 0.8
