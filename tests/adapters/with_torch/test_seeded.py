import random
from collections import namedtuple

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from vision import torchvision

import splitkeep as sk
from splitkeep.adapters.torch import loader, seeded

pytestmark = pytest.mark.filterwarnings("ignore:This DataLoader will create")

v1, v2, tv = torchvision.transforms, torchvision.transforms.v2, torchvision.tv_tensors
PIXELS = torch.randint(256, (32, 1, 6, 8), dtype=torch.uint8, generator=torch.Generator().manual_seed(0))
IMAGES, MASKS = list(map(tv.Image, PIXELS)), list(map(tv.Mask, PIXELS))
PICTURES = [Image.fromarray(image[0].numpy()) for image in PIXELS]
Pair = namedtuple("Pair", "image label")


def noise(value):
    return value + random.random(), np.random.random(), torch.rand(()).item()


def test_seeded_is_a_function_of_the_seed_and_restores_the_generators():
    def draws(call):
        random.seed(0), np.random.seed(0), torch.manual_seed(0)
        return call(), noise(0)

    result, after = draws(lambda: seeded(noise)(0, 5))
    assert after == draws(lambda: None)[1]
    assert result == seeded(noise)(0, 5)
    assert len({*result, *seeded(noise)(0, 6)}) == 6


@pytest.mark.parametrize(
    ("example", "on", "expected"),
    [
        (("a", "b"), 0, ("A", "b")),
        (["a", "b"], 1, ["a", "B"]),
        (Pair("a", "b"), "label", Pair("a", "B")),
        ({"image": "a", 3: "b"}, "image", {"image": "A", 3: "b"}),
        ("a", 0, "A"),
        (("a",), None, "('A',)"),
    ],
)
def test_seeded_transforms_one_part(example, on, expected):
    result = seeded(lambda part: str(part).upper(), on=on)(example, 1)
    assert (result, type(result)) == (expected, type(expected))


def test_seeded_names_the_parts_that_there_are():
    with pytest.raises(sk.SplitkeepError, match="on=0 is not one of the example's parts, which are: 'image'"):
        seeded(noise)({"image": 1}, 1)


@pytest.mark.parametrize(
    "data",
    [
        (IMAGES, MASKS),
        list(zip(IMAGES, MASKS, strict=True)),
        (tv.Image(PIXELS), tv.Mask(PIXELS)),
        (PIXELS, MASKS),
        (PICTURES, MASKS),
        {"image": IMAGES, "mask": MASKS},
    ],
)
@settings(max_examples=4)
@given(seed=st.integers(0, 2**64 - 1))
def test_a_mask_moves_with_its_image(split_of, data, seed):
    augment = v2.Compose([v2.ToImage(), v2.RandomHorizontalFlip(), v2.RandomCrop((6, 8), padding=1)])
    (batch,) = loader(split_of(32), data, batch_size=32, seed=seed, transform=seeded(augment))
    images, masks = batch.values() if isinstance(batch, dict) else batch
    assert torch.equal(images, masks)
    assert not torch.equal(images, PIXELS)


def test_boxes_move_with_their_image():
    boxes = tv.BoundingBoxes([[0, 0, 2, 3]], format="XYXY", canvas_size=(6, 8))
    example = IMAGES[0], {"boxes": boxes, "labels": torch.tensor([4])}
    image, target = seeded(v2.RandomHorizontalFlip(p=1))(example, 0)
    assert torch.equal(image, PIXELS[0].flip(-1))
    assert (target["boxes"].tolist(), target["labels"].tolist()) == ([[6, 0, 8, 3]], [4])


@pytest.mark.parametrize(
    ("flip", "example"),
    [
        (v2.RandomHorizontalFlip(p=1), (PIXELS[0], PIXELS[0, 0])),
        (v2.RandomHorizontalFlip(p=1), (PICTURES[0], PIXELS[0, 0].numpy())),
        (v1.Compose([v1.RandomHorizontalFlip(p=1)]), (PICTURES[0], PICTURES[0])),
        (torch.nn.Sequential(v1.RandomHorizontalFlip(p=1)), (PIXELS[0], {"depth": PIXELS[0]})),
        (v1.RandomHorizontalFlip(p=1), (IMAGES[0], MASKS[0])),
        (lambda image: image.flip(-1), (IMAGES[0], MASKS[0])),
    ],
)
def test_a_mask_that_cannot_be_moved_is_refused_until_on_is_given(flip, example):
    with pytest.raises(sk.SplitkeepError, match="may no longer fit .* on=0"):
        seeded(flip)(example, 0)
    image, rest = seeded(flip, on=0)(example, 0)
    assert np.array_equal(np.squeeze(np.asarray(image)), PIXELS[0, 0].flip(-1))
    assert rest is example[1]


@pytest.mark.parametrize("label", [3, "cat", torch.ones(8), torch.ones(2, 4)])
def test_a_label_is_no_mask(label):
    image, same = seeded(v2.RandomHorizontalFlip(p=1))((PIXELS[0], label), 0)
    assert torch.equal(image, PIXELS[0].flip(-1))
    assert same is label


def test_a_clean_target_stays_beside_its_noisy_input():
    noisy, clean = seeded(lambda image: image + torch.rand(()))((PIXELS[0], PIXELS[0]), 0)
    assert torch.equal(clean, PIXELS[0])
    assert (noisy > clean).all()


class OwnNoise:
    """Keeps a generator, as MONAI's and albumentations' transforms do."""

    def __init__(self, chance):
        self.chance, self.generator = chance, np.random.RandomState(0)

    def __call__(self, image):
        fires = self.generator.rand() < self.chance
        return {"image": image + self.generator.rand() if fires else image.float()}


@pytest.mark.parametrize("chance", [1, 0.1])
@pytest.mark.parametrize("workers", [0, 2])
def test_a_transform_with_its_own_generator_is_refused(split_of, first_error, chance, workers):
    options = {"transform": seeded(OwnNoise(chance)), "num_workers": workers, "batch_size": 8}
    assert "two results for one seed" in first_error(loader(split_of(96), torch.zeros(96, 2), **options))


def test_a_trial_neither_edits_an_example_twice_nor_minds_nan_and_objects():
    class Graph:
        edits = 0

    def edit(example):
        graph, picture, _ = example
        graph.edits += 1
        picture.putpixel((0, 0), picture.getpixel((0, 0)) + 1)
        return graph, picture, torch.full((2,), torch.nan, dtype=torch.bfloat16), torch.eye(2).to_sparse()

    for extra in (None, (row for row in ())):  # a generator cannot be copied
        graph, picture, *_ = seeded(edit, on=None)((Graph(), Image.new("L", (2, 2)), extra), 0)
        assert (graph.edits, picture.getpixel((0, 0))) == (1, 1)


def by_the_book(function, value, seed):
    """How each generator is seeded never changes."""
    random.seed(seed), np.random.seed([seed % 2**32, seed >> 32, 1]), torch.manual_seed(seed)
    return function(value)


def late_draws(value):
    """Edits its input, and leaves `random` and NumPy alone until the trials are long over."""
    row = int(value)
    value += torch.rand(())
    if row >= 50:
        value += random.gauss(0, 1)
    if row >= 70:
        value += np.random.normal()
    return value


def hidden_draws(value):
    state = np.random.get_state()
    value += np.random.random()
    np.random.set_state(state)
    return value


@pytest.mark.parametrize("function", [late_draws, hidden_draws])
@settings(max_examples=8)
@given(batch_size=st.integers(1, 100), seed=st.integers(0, 2**64 - 1))
def test_a_batch_gets_the_values_of_one_seeding_a_row_and_spares_the_generators(
    split_of, function, batch_size, seed
):
    data = list(torch.arange(90.0))
    options = {"transform": seeded(function), "batch_transform": lambda batch, seeds: (batch, seeds)}
    untouched = by_the_book(noise, 0, 1)
    batches = by_the_book(list, loader(split_of(90), data, batch_size=batch_size, seed=seed, **options), 1)
    assert noise(0) == untouched
    values, seeds = (torch.cat(part).tolist() for part in zip(*batches, strict=True))
    assert values == [by_the_book(function, data[row].clone(), seeds[row]).item() for row in range(90)]


def test_the_generators_are_restored_after_an_error(split_of):
    def fail_late(row):
        if row == 50:
            noise(0)
            raise ArithmeticError
        return row

    untouched = by_the_book(noise, 0, 1)
    with pytest.raises(ArithmeticError):
        by_the_book(
            list, loader(split_of(60), list(range(60)), batch_size=60, transform=seeded(fail_late)), 1
        )
    assert noise(0) == untouched
