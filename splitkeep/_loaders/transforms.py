"""Checks that a transform expects a seed as its second argument, and will not take it for something else."""

import inspect
from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import partial
from typing import Any

from splitkeep._base.arguments import check_functions
from splitkeep._base.errors import SplitkeepError
from splitkeep._base.wording import brief

Transform = Callable[[Any, Any], Any]
"""A function of an example and its seed, or of a batch and its seeds."""


class Batchwise(ABC):
    """A transform of single examples that is faster when it is given all those of a batch."""

    @abstractmethod
    def on_each(self, read: Callable[[], list[Any]], seeds: list[int]) -> list[Any]:
        """The same as a call for each example. `read` gives them afresh each time."""


def check_transforms(**transforms: Transform | None) -> None:
    check_functions(**transforms)
    for name, transform in transforms.items():
        if transform is not None and (fault := _fault(transform)):
            raise SplitkeepError(
                f"{name} is called with the data and its seed, but {brief(transform)} {fault}. Give it a "
                "second parameter named seed, or in torch wrap the transform in seeded()."
            )


def _fault(transform: Transform) -> str | None:
    try:
        # A torch module's `__call__` takes anything, and hands it to `forward`.
        signature = inspect.signature(getattr(transform, "forward", transform))
    except (TypeError, ValueError):  # a built-in that does not say
        return None
    try:
        *_, receiver = signature.bind(None, None).arguments
    except TypeError:
        return "does not take two arguments"
    parameter = signature.parameters[receiver]
    if "seed" in parameter.name.lower():
        return None
    # A plain function of `*args` is a decorator's wrapper. An object, like `v2.Compose`, transforms them all.
    if parameter.kind is parameter.VAR_POSITIONAL and not _is_plain_function(transform):
        return f"would take the seed for more data, in *{receiver}"
    if parameter.default is not parameter.empty:
        return f"would take the seed for its option {receiver}="
    return None


def _is_plain_function(transform: Transform) -> bool:
    return inspect.isfunction(transform.func if isinstance(transform, partial) else transform)
