"""Filters an existing `tf.data` pipeline down to one split."""

from collections.abc import Callable, Hashable
from typing import Any, Literal

import numpy as np
import tensorflow as tf

from splitkeep._base.arguments import whole
from splitkeep._base.errors import SplitkeepError
from splitkeep._base.nesting import place_of
from splitkeep._loaders.select import Authority, selector

from ._pipeline import as_written


def select(
    stream: tf.data.Dataset,
    key: Callable[..., Any] | Hashable,
    name: str,
    *,
    by: Authority,
    unknown: Literal["error", "exclude"] = "error",
    block_size: int = 256,
) -> tf.data.Dataset:
    """The elements of a pipeline that are in one split, wherever its shuffle stands.

    Args:
        stream: A dataset of single elements, before batching. It is read once.
        key: The position or name of an element's key, or a function, called as `Dataset.map` would call it.
        name: The split to keep.
        by: A `Manifest` or its path, whose ids are looked up, or a `Rule`, which agrees with `sk.split`.
        unknown: Whether an id that the manifest lacks is an "error", or one to "exclude".
        block_size: How many are held and looked up at once.

    Raises:
        SplitkeepError: There is no such split or key, or the stream is batched. An unknown id shows only as
            the dataset runs, as `tf.errors.InvalidArgumentError`.

    >>> val = select(tf.data.Dataset.range(50), lambda number: number, "val", by=sk.Rule())
    >>> list(val.as_numpy_iterator()) == sk.split(range(50))["val"].ids
    True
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
