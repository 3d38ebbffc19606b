"""Seeds the global random generators for each call of a function, and puts them back afterwards."""

import random
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import torch

from splitkeep._base.errors import SplitkeepError


class _Generator(NamedTuple):
    seed: Callable[[int], object]
    get_state: Callable[[], Any]
    set_state: Callable[[Any], object]


class Generators:
    """Seeding `random` and NumPy takes longer than a small transform, so `map` does it only where needed."""

    def __init__(self) -> None:
        # By name, since a generator that is pickled for a worker arrives as a copy.
        self._in_use: list[str | torch.device] = ["torch"]
        self.idle = ["random", "numpy"]
        """Those from which no call has drawn yet."""

    def add_devices(self, devices: Iterable[torch.device]) -> None:
        for device in set(devices):
            if device.type != "cpu" and device not in self._in_use:
                _of_device(device)
                self._in_use.append(device)

    def use(self, names: list[str]) -> None:
        self._in_use += names
        self.idle = [name for name in self.idle if name not in names]

    def call(self, function: Callable[[Any], Any], value: Any, seed: int) -> Any:
        """`function(value)` with every generator seeded."""
        with _restored([*self._in_use, *self.idle]) as seeders:
            for seeder in seeders:
                seeder(seed)
            return function(value)

    def map(self, function: Callable[[Any], Any], values: list[Any], seeds: list[int]) -> list[Any] | None:
        """`call` for each value. None if an idle generator was drawn from: the next try will seed it."""
        results, before = [], {name: _GLOBAL[name].get_state() for name in self.idle}
        try:
            with _restored(self._in_use) as seeders:
                for value, seed in zip(values, seeds, strict=True):
                    for seeder in seeders:
                        seeder(seed)
                    results.append(function(value))
        finally:
            drawn_from = [name for name, state in before.items() if _GLOBAL[name].get_state() != state]
            for name in drawn_from:
                _GLOBAL[name].set_state(before[name])
            self.use(drawn_from)
        return None if drawn_from else results


@contextmanager
def _restored(names: list[str | torch.device]) -> Iterator[list[Callable[[int], object]]]:
    generators = [_GLOBAL[name] if isinstance(name, str) else _of_device(name) for name in names]
    states = [generator.get_state() for generator in generators]
    try:
        yield [generator.seed for generator in generators]
    finally:
        for generator, state in zip(generators, states, strict=True):
            generator.set_state(state)


def _of_device(device: torch.device) -> _Generator:
    module: Any = getattr(torch, device.type, None)
    if not hasattr(module, "set_rng_state"):
        raise SplitkeepError(
            f"seeded() cannot seed the device {device.type!r}, so a transform there would not repeat. Keep "
            "the data on the CPU, or write transform(example, seed) with a generator made from the seed."
        )

    def seed(value: int) -> None:
        module.set_rng_state(torch.Generator(device).manual_seed(value).get_state(), device)

    return _Generator(
        seed, partial(module.get_rng_state, device), partial(module.set_rng_state, device=device)
    )


def _seed_numpy(seed: int) -> None:
    # The third word keeps NumPy's stream apart from that of `random`, which is the same algorithm.
    np.random.seed([seed & 0xFFFFFFFF, seed >> 32, 1])


def _numpy_state() -> dict[str, Any]:
    """With a list in place of an array, so that two can be compared, and NumPy reads it back faster."""
    state: Any = np.random.get_state(legacy=False)
    if "key" in state["state"]:
        state["state"]["key"] = state["state"]["key"].tolist()
    return dict(state)


_GLOBAL = {
    "random": _Generator(random.seed, random.getstate, random.setstate),
    "numpy": _Generator(_seed_numpy, _numpy_state, np.random.set_state),
    # `torch.manual_seed` would also seed every GPU, slowly and for good.
    "torch": _Generator(torch.default_generator.manual_seed, torch.get_rng_state, torch.set_rng_state),
}
