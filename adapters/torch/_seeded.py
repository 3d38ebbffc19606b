"""Makes a transform that draws from the global generators a function of its seed."""

import copy
import random
from collections.abc import Callable, Hashable, Iterator, Mapping
from contextlib import contextmanager
from numbers import Number
from typing import Any

import numpy as np
import torch

from splitkeep._base.arguments import check_functions
from splitkeep._base.errors import SplitkeepError
from splitkeep._base.nesting import all_leaves, parts_of, place_of, rebuild
from splitkeep._base.wording import brief
from splitkeep._loaders.collating import is_array_like, private_copy, to_numpy
from splitkeep._loaders.transforms import Transform

from ._targets import default_target, is_from_torchvision

# An augmentation that fires for one example in ten passes this many trials about once in a thousand.
TRIALS = 32


def seeded(function: Callable[[Any], Any], on: Hashable = ...) -> Transform:
    """A `transform=` that runs a random function of one argument under the example's seed.

    Args:
        function: Draws from the global generators of torch (on the CPU), NumPy or `random`. They are seeded
            for the call, and then restored. The first 32 calls run twice, to see that they repeat.
        on: The position or key of the part to transform, or None for the whole example. By default it is
            the first part, but a torchvision v2 transform gets the whole of an example with masks or boxes.

    Raises:
        SplitkeepError: While the loader is read: the example has no such part, a mask might no longer fit
            its image, or `function` has a generator of its own.

    >>> noisy = seeded(lambda value: value + random.random())
    >>> noisy((0, "cat"), 7) == noisy((0, "cat"), 7) != noisy((0, "cat"), 8)
    True
    """
    check_functions(function=function)
    return _Seeded(function, on)


class _Seeded:
    def __init__(self, function: Callable[[Any], Any], on: Hashable) -> None:
        self._function, self._on = function, on
        self._may_move_pixels = is_from_torchvision(function)
        self._trials_left = TRIALS

    def __call__(self, example: Any, seed: int) -> Any:
        if not isinstance(seed, int):
            raise SplitkeepError("seeded() takes one example and its seed. Pass it as transform=.")
        on = self._on
        if on is ...:
            on = default_target(self._function, example, may_move_pixels=self._may_move_pixels)
        has_parts = isinstance(example, tuple | list | Mapping)
        if on is None or (on == 0 and not has_parts):
            return self._checked(example, seed)
        parts, place = parts_of(example), place_of(example, on, "on", "on=None for the whole example")
        parts[place] = self._checked(parts[place], seed)
        return rebuild(example, parts.values())

    def _checked(self, value: Any, seed: int) -> Any:
        if not self._trials_left:
            return self._run(value, seed)
        try:
            # The function may edit its input. The inner copy keeps a view from bringing all its storage.
            twin = copy.deepcopy(private_copy(value))
        except (TypeError, RuntimeError):  # such as an open file, which cannot be tried twice
            return self._run(value, seed)
        expected = _fingerprint(self._run(twin, seed))
        result = self._run(value, seed)
        if _fingerprint(result) != expected:
            raise SplitkeepError(
                f"{brief(self._function)} gave two results for one seed. It draws from a generator of its "
                "own or of a GPU, which seeded() cannot reach and which every worker would repeat. Write "
                "transform(example, seed), and seed it there: in MONAI, set_random_state(seed % 2**32)."
            )
        self._trials_left -= 1
        return result

    def _run(self, value: Any, seed: int) -> Any:
        with _generators_seeded(seed):
            return self._function(value)


def _fingerprint(result: Any) -> list[bytes]:
    """The bytes of its numbers, texts, arrays and images. Other objects may differ by their address alone."""
    leaves = [leaf for leaf in all_leaves(result) if _has_bytes(leaf)]
    arrays = (np.asarray(to_numpy(leaf)) for leaf in leaves)
    return [array.tobytes() for array in arrays if not array.dtype.hasobject]


def _has_bytes(leaf: Any) -> bool:
    if isinstance(leaf, torch.Tensor):
        return leaf.layout is torch.strided and not leaf.is_quantized and not leaf.is_nested
    return isinstance(leaf, Number | str | bytes) or is_array_like(leaf)


@contextmanager
def _generators_seeded(seed: int) -> Iterator[None]:
    states = random.getstate(), np.random.get_state(), torch.get_rng_state()
    random.seed(seed)
    # The third word keeps NumPy's stream apart from that of `random`, which is the same algorithm.
    np.random.seed([seed & 0xFFFFFFFF, seed >> 32, 1])
    # `torch.manual_seed` would also seed every GPU, slowly and for good.
    torch.default_generator.manual_seed(seed)
    try:
        yield
    finally:
        random.setstate(states[0])
        np.random.set_state(states[1])
        torch.set_rng_state(states[2])
