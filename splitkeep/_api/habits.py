"""Errors that teach, for calls written the way other tools want them."""

import functools
import inspect
from collections.abc import Callable
from typing import ParamSpec, TypeVar

from splitkeep._base.errors import SplitkeepError

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")

_SIZES = "Pass ratios={'train': 0.8, 'test': 0.2}"
_SEEDS = "Pass salt= to choose other members; seed= belongs to a loader, where it chooses the order"
_ADVICE = {
    **dict.fromkeys(["test_size", "train_size", "val_size", "validation_split", "lengths", "ratio"], _SIZES),
    **dict.fromkeys(["seed", "random_state", "generator"], _SEEDS),
    **dict.fromkeys(["groups", "group_by"], "Pass group="),
    **dict.fromkeys(["ids", "key"], "Pass id="),
    **dict.fromkeys(["y", "labels", "stratify_by_column"], "Pass stratify= to sk.freeze"),
    "shuffle": "Membership never depends on order. Pass shuffle= to a loader",
    "n_splits": "Pass ratios=sk.folds(5)",
}
_NEEDS_MEMORY = "That stays stable only if the result is remembered: use sk.freeze(path, data, ...)"
_BY_CALL = {
    "split": dict.fromkeys(["stratify", "bins", "metadata"], _NEEDS_MEMORY),
    "load": dict.fromkeys(
        ["ratios", "salt", "metadata", "group_pattern", "bins"], "The manifest holds it: leave it out"
    ),
}


def teaching(call: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
    parameters = inspect.signature(call).parameters
    positional = [name for name, p in parameters.items() if p.kind is p.POSITIONAL_OR_KEYWORD]
    advice = _ADVICE | _BY_CALL.get(call.__name__, {})

    @functools.wraps(call)
    def checked(*args: Parameters.args, **kwargs: Parameters.kwargs) -> Result:
        if len(args) > len(positional):
            raise SplitkeepError(
                f"sk.{call.__name__}({', '.join(positional)}, ...) takes one data argument, and settings by "
                "name. Split the ids, then take the rows: X_train, y_train = splits['train'].take((X, y))."
            )
        for name in kwargs.keys() - parameters.keys():
            if name in advice:
                raise SplitkeepError(f"sk.{call.__name__} has no {name}=. {advice[name]}.")
        return call(*args, **kwargs)

    return checked
