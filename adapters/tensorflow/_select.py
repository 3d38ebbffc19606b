"""Filters an existing `tf.data` pipeline down to one split."""

from collections.abc import Callable, Hashable
from typing import Any

import numpy as np
import tensorflow as tf

from splitkeep._base.arguments import whole
from splitkeep._base.errors import SplitkeepError
from splitkeep._loaders.collating import place_of
from splitkeep._loaders.select import selector

from ._pipeline import as_written


def select(
    stream: Any,
    key: Callable[..., Any] | Hashable,
    name: str,
    *,
    by: Any,
    unknown: str = "error",
    block_size: int = 256,
) -> Any:
    """The elements of `stream` that `by` (a `Rule`, a `Manifest` or its path) puts in the split `name`.

    `key` is a function of an element, called as `Dataset.map` would call it, or the position or name of
    its key. The stream is read once, so the result is the same wherever its shuffle stands. `block_size`
    elements are held and looked up at once.
    """
    if not isinstance(stream, tf.data.Dataset):
        raise SplitkeepError(f"select() takes a tf.data.Dataset, not a {type(stream).__name__}.")
    keep, size = selector(by, name, unknown=unknown), whole("block_size", block_size, low=1)
    spec = stream.element_spec
    place = None if callable(key) else place_of(spec, key, "key", "a function")
    parts = [_Part(part.shape, part.dtype) for part in tf.nest.flatten(spec, expand_composites=True)]
    is_regular = all(
        isinstance(leaf, tf.TensorSpec) and leaf.shape.is_fully_defined() for leaf in tf.nest.flatten(spec)
    )

    def pack(*arguments: Any) -> Any:
        element: Any = arguments if type(spec) is tuple else arguments[0]
        keys = tuple(tf.nest.flatten(key(*arguments) if callable(key) else element[place]))
        if is_regular:
            return keys, element
        return keys, tuple(map(_Part.pack, parts, tf.nest.flatten(element, expand_composites=True)))

    def look_up(*columns: Any) -> Any:
        return np.asarray(keep(columns[0] if len(columns) == 1 else list(zip(*columns, strict=True))), bool)

    def filter_block(keys: Any, block: Any) -> Any:
        mask = tf.ensure_shape(tf.numpy_function(look_up, list(keys), tf.bool, stateful=False), [None])
        return tf.nest.map_structure(lambda tensor: tf.boolean_mask(tensor, mask), block)

    def unpack(*tensors: Any) -> Any:
        return tf.nest.pack_sequence_as(spec, list(map(_Part.unpack, parts, tensors)), expand_composites=True)

    packed = stream.map(pack)
    _require_scalars(packed.element_spec[0])
    # A function costs as much for one element as for a block, so none runs for each unless it must.
    blocks = stream.batch(size).map(pack) if is_regular and not callable(key) else packed.batch(size)
    kept = blocks.map(as_written(filter_block)).unbatch()
    return kept if is_regular else kept.map(as_written(unpack))


class _Part:
    """One tensor of an element. One whose shape varies is serialised, so that it can join a block."""

    def __init__(self, shape: Any, dtype: Any) -> None:
        self._shape, self._dtype = shape, dtype

    def pack(self, tensor: Any) -> Any:
        return tensor if self._shape.is_fully_defined() else tf.io.serialize_tensor(tensor)

    def unpack(self, tensor: Any) -> Any:
        if self._shape.is_fully_defined():
            return tensor
        return tf.ensure_shape(tf.io.parse_tensor(tensor, self._dtype), self._shape)


def _require_scalars(specs: Any) -> None:
    for spec in specs:
        if spec.shape.rank != 0:
            raise SplitkeepError(
                f"A key must be one value, or a tuple for a composite, but this one has shape {spec.shape}. "
                "Select before batching, or reshape the key to []."
            )
