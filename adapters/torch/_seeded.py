"""Makes a transform that draws from the global generators a function of its seed."""

import copy
from collections.abc import Callable, Hashable, Mapping
from functools import partial
from numbers import Number
from typing import Any

import numpy as np
import torch

from splitkeep._base.arguments import check_functions
from splitkeep._base.errors import SplitkeepError
from splitkeep._base.nesting import all_leaves, parts_of, place_of, rebuild
from splitkeep._base.wording import brief
from splitkeep._loaders.collating import is_array_like, private_copy, to_numpy
from splitkeep._loaders.transforms import Batchwise, Transform

from ._generators import Generators
from ._targets import default_target, is_from_torchvision, is_labelled_pair

# An augmentation that fires for one example in ten passes this many trials about once in a thousand.
TRIALS = 32


def seeded(function: Callable[[Any], Any], on: Hashable = ...) -> Transform:
    """A `transform=` that runs a random function of one argument under the example's seed.

    Args:
        function: Draws from the global generators of NumPy, `random` or torch, on the CPU or its input's
            device. They are seeded for the call, and then restored. The first 32 calls run twice, to see
            that they repeat.
        on: The position or key of the part to transform, or None for the whole example. By default it is
            the first part, but a torchvision v2 transform gets the whole of an example with masks or boxes.

    Raises:
        SplitkeepError: While the loader is read: the example has no such part, a mask might no longer fit
            its image, or `function` has a generator of its own.

    >>> noisy = seeded(lambda value: value + np.random.random())
    >>> noisy((0, "cat"), 7) == noisy((0, "cat"), 7) != noisy((0, "cat"), 8)
    True
    """
    check_functions(function=function)
    return _Seeded(function, on)


class _Seeded(Batchwise):
    def __init__(self, function: Callable[[Any], Any], on: Hashable) -> None:
        self._function, self._on = function, on
        self._may_move_pixels = is_from_torchvision(function)
        self._generators = Generators()
        self._trials_left = TRIALS

    def __call__(self, example: Any, seed: int) -> Any:
        if not isinstance(seed, int):
            raise SplitkeepError("seeded() takes one example and its seed. Pass it as transform=.")
        return self._on_target(partial(self._checked, seed=seed), example)

    def on_each(self, read: Callable[[], list[Any]], seeds: list[int]) -> list[Any]:
        examples, tried = read(), self._trials_left
        results = list(map(self, examples[:tried], seeds[:tried]))
        if self._trials_left:
            return results + list(map(self, examples[tried:], seeds[tried:]))
        transform = partial(self._on_target, self._function)
        while (rest := self._generators.map(transform, examples[tried:], seeds[tried:])) is None:
            examples = read()  # the void try may have edited them
        return results + rest

    def _on_target(self, function: Callable[[Any], Any], example: Any) -> Any:
        on = self._on
        if on is ... and is_labelled_pair(example):
            return function(example[0]), example[1]
        if on is ...:
            on = default_target(self._function, example, may_move_pixels=self._may_move_pixels)
        has_parts = isinstance(example, tuple | list | Mapping)
        if on is None or (on == 0 and not has_parts):
            return function(example)
        parts, place = parts_of(example), place_of(example, on, "on", "on=None for the whole example")
        parts[place] = function(parts[place])
        return rebuild(example, parts.values())

    def _checked(self, value: Any, seed: int) -> Any:
        function, generators = self._function, self._generators
        if not self._trials_left:
            return generators.call(function, value, seed)
        generators.add_devices(leaf.device for leaf in all_leaves(value) if isinstance(leaf, torch.Tensor))
        try:
            # The function may edit its input. The inner copy keeps a view from bringing all its storage.
            twin = copy.deepcopy(private_copy(value))
        except (TypeError, RuntimeError):  # such as an open file, which cannot be tried twice
            return generators.call(function, value, seed)
        while (trial := generators.map(function, [copy.deepcopy(twin)], [seed])) is None:
            continue
        expected = _fingerprint(trial[0])
        result = generators.call(function, value, seed)
        if _fingerprint(result) == expected:
            self._trials_left -= 1
            return result
        if generators.idle:
            # A function can hide its draws, by putting the generator back. So seed them all, and try anew.
            generators.use(generators.idle)
            self._trials_left = TRIALS
            return self._checked(twin, seed)
        raise SplitkeepError(
            f"{brief(function)} gave two results for one seed. It draws from a generator of its own, or of a "
            "GPU that its input is not on, which seeded() cannot reach and every worker would repeat. Write "
            "transform(example, seed), and seed it there: in MONAI, set_random_state(seed % 2**32)."
        )


def _fingerprint(result: Any) -> list[bytes]:
    """The bytes of its numbers, texts, arrays and images. Other objects may differ by their address alone."""
    leaves = [leaf for leaf in all_leaves(result) if _has_bytes(leaf)]
    arrays = (np.asarray(to_numpy(leaf)) for leaf in leaves)
    return [array.tobytes() for array in arrays if not array.dtype.hasobject]


def _has_bytes(leaf: Any) -> bool:
    if isinstance(leaf, torch.Tensor):
        return leaf.layout is torch.strided and not leaf.is_quantized and not leaf.is_nested
    return isinstance(leaf, Number | str | bytes) or is_array_like(leaf)
