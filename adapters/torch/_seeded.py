"""Makes a transform that draws from the global generators a function of its seed."""

import random
from collections.abc import Callable, Hashable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from splitkeep._base.arguments import check_functions
from splitkeep._base.errors import SplitkeepError
from splitkeep._base.nesting import parts_of, place_of, rebuild


def seeded(function: Callable[[Any], Any], on: Hashable = 0) -> Callable[[Any, int], Any]:
    """A `transform=` that runs a random function of one argument under the example's seed.

    Args:
        function: Draws from the global generators of torch (on the CPU), NumPy or `random`. They are seeded
            for the call, and then restored.
        on: The position or key of the part to transform, or None for the whole example.

    Raises:
        SplitkeepError: `function` is not one. While the loader is read: the example has no such part.

    >>> noisy = seeded(lambda value: value + random.random())
    >>> noisy((0, "cat"), 7) == noisy((0, "cat"), 7) != noisy((0, "cat"), 8)
    True
    """
    check_functions(function=function)
    return _Seeded(function, on)


@dataclass(frozen=True)
class _Seeded:
    function: Callable[[Any], Any]
    on: Hashable

    def __call__(self, example: Any, seed: int) -> Any:
        if not isinstance(seed, int):
            raise SplitkeepError("seeded() takes one example and its seed. Pass it as transform=.")
        with _generators_seeded(seed):
            if self.on is None or (self.on == 0 and not isinstance(example, tuple | list | Mapping)):
                return self.function(example)
            return self._on_part(example)

    def _on_part(self, example: Any) -> Any:
        parts, place = parts_of(example), place_of(example, self.on, "on", "on=None for the whole example")
        parts[place] = self.function(parts[place])
        return rebuild(example, parts.values())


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
