"""Turns examples into a batch with the same nesting."""

import sys
from collections.abc import Mapping, Sequence
from numbers import Number
from typing import Any

import numpy as np
from numpy.typing import NDArray

from splitkeep._base.errors import SplitkeepError
from splitkeep._base.foreign.kinds import is_a
from splitkeep._base.nesting import map_leaves, parts_of, rebuild
from splitkeep._base.wording import few

_PLAIN = (Number, str, bytes, list, np.generic)
_IMMUTABLE = frozenset({int, float, str})


def is_tensor(value: object) -> bool:
    # Not through `is_a`, which is several times slower, and this is asked of every leaf of every example.
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(value, torch.Tensor)


def is_tv_tensor(value: object) -> bool:
    """torchvision's transforms tell images, masks and boxes apart by these types."""
    return is_a(value, "torchvision.tv_tensors", "TVTensor")


def objects(items: Sequence[Any]) -> NDArray[np.object_]:
    """One item an element. `np.array` would look inside them."""
    return np.fromiter(items, dtype=object, count=len(items))


def private_copy(example: Any) -> Any:
    """An example that a transform may edit in place without touching the data."""
    if type(example) is tuple:
        return tuple(map(private_copy, example))
    if type(example) in _IMMUTABLE:
        return example
    return example.clone() if is_tensor(example) else map_leaves(_copy_leaf, example)


def _copy_leaf(leaf: Any) -> Any:
    if isinstance(leaf, np.ndarray):
        return leaf.copy()
    if isinstance(leaf, list):
        return [item if isinstance(item, int | float | str) else private_copy(item) for item in leaf]
    if isinstance(leaf, dict | tuple):  # a subclass of the user's, which the walker does not enter
        return private_copy(rebuild(leaf, parts_of(leaf).values()))
    return leaf.clone() if is_tensor(leaf) else leaf


def to_numpy(leaf: Any) -> Any:
    if isinstance(leaf, np.ndarray) or not is_tensor(leaf):
        return leaf
    # NumPy has no bfloat16, and float32 holds every such value.
    return (leaf.float() if leaf.dtype is sys.modules["torch"].bfloat16 else leaf).numpy(force=True)


def stack(examples: Sequence[Any]) -> Any:
    """Numbers and arrays gain a first axis; text and other objects go into an object array."""
    first = examples[0]
    if isinstance(first, Mapping):
        _require_alike([sorted(map(repr, each)) if isinstance(each, Mapping) else None for each in examples])
        return {key: stack([example[key] for example in examples]) for key in first}
    # A list of arrays, such as two views of an image, is nesting. A list of plain values is one array.
    is_list_of_arrays = isinstance(first, list) and bool(first) and not isinstance(first[0], _PLAIN)
    if isinstance(first, tuple) or is_list_of_arrays:
        _require_alike([len(each) if isinstance(each, tuple | list) else None for each in examples])
        parts = [stack(part) for part in zip(*examples, strict=True)]
        return rebuild(first, parts) if isinstance(first, tuple) else tuple(parts)
    if is_tensor(first):
        return _stack_tensors(examples)
    if isinstance(first, str | bytes):
        return objects(examples)
    suits_numpy = isinstance(first, _PLAIN) or is_array_like(first)
    return _stack_arrays(examples) if suits_numpy else objects(examples)


def is_array_like(value: object) -> bool:
    return hasattr(type(value), "__array__") or hasattr(type(value), "__array_interface__")


def _stack_tensors(examples: Sequence[Any]) -> Any:
    try:
        # In a worker, this stacks straight into shared memory.
        return sys.modules["torch"].utils.data.default_collate(examples)
    except (RuntimeError, TypeError, AttributeError):
        _require_alike([tuple(getattr(each, "shape", ())) for each in examples])
        raise


def _stack_arrays(examples: Sequence[Any]) -> NDArray[Any]:
    try:
        batch = np.array(examples)
    except ValueError:
        raise _unlike(
            [len(each) if isinstance(each, list) else np.shape(each) for each in examples]
        ) from None
    # NumPy would turn numbers beside text into text, and trim trailing zero bytes.
    return np.array(examples, dtype=object) if batch.dtype.kind in "US" else batch


def _require_alike(forms: list[Any]) -> None:
    if forms.count(forms[0]) != len(forms):
        raise _unlike(forms)


def _unlike(forms: list[Any]) -> SplitkeepError:
    distinct = {repr(form): form for form in forms}.values()
    return SplitkeepError(
        f"The examples of a batch differ in shape, length or keys ({few(distinct)}), so they cannot be "
        "stacked. Make them alike in transform=, or pad them in collate_fn=."
    )
