"""The types and shapes that `tf.data` must know before it reads a row, and batches held to them."""

import os
from pathlib import PurePath
from typing import Any, TypeAlias

import numpy as np
import tensorflow as tf
from numpy.typing import NDArray

from splitkeep._base.arrays import Positions
from splitkeep._base.errors import SplitkeepError
from splitkeep._base.nesting import flatten, map_leaves
from splitkeep._base.wording import brief
from splitkeep._loaders.collating import objects, stack, to_numpy
from splitkeep._loaders.reader import Reader

ExampleSpec: TypeAlias = tf.TensorSpec | tuple[Any, ...] | dict[Any, Any]
"""A `tf.TensorSpec` for each leaf of one example, nested as the example is."""

PROBES = 16
_REMEDY = "Pass output_signature=, a tf.TensorSpec for each part of one example, with None where sizes vary."


class Signature:
    """One example's nesting, and a `tf.TensorSpec` for each of its leaves."""

    def __init__(self, reader: Reader, rows: Positions, given: Any) -> None:
        self._reader = reader
        self._is_bulk = reader.batches_in_block(1) is not None
        probes = [self._gather(row) for row in self._probe_rows(rows)[:, None]]
        self.nesting = flatten(probes[0])[1]
        if given is None:
            self.specs = [_common_spec(leaves) for leaves in zip(*map(self._leaves, probes), strict=True)]
        else:
            self.specs = self._leaves(given)
            if not all(isinstance(spec, tf.TensorSpec) for spec in self.specs):
                raise SplitkeepError(f"output_signature is {brief(given)}. {_REMEDY}")
        self._forms = [(spec.dtype.as_numpy_dtype, spec.shape) for spec in self.specs]
        for probe in probes:
            self._conform(probe)

    @property
    def is_regular(self) -> bool:
        return all(spec.shape.is_fully_defined() for spec in self.specs)

    def read(self, rows: Positions) -> list[NDArray[Any]]:
        return self._conform(self._gather(rows))

    def _probe_rows(self, rows: Positions) -> Positions:
        if self._is_bulk:
            return rows[:1]
        spread = rows[np.unique(np.linspace(0, len(rows) - 1, PROBES).astype(np.int64))]
        odd = [row for feed in self._reader.feeds for row in feed.odd_rows]
        return np.concatenate([spread, np.array(odd, np.int64)])

    def _gather(self, rows: Positions) -> Any:
        if self._is_bulk:
            return self._reader[rows, None]
        examples = self._reader.examples(rows, None)
        try:
            return map_leaves(to_numpy, stack(examples))
        except SplitkeepError as error:
            raise SplitkeepError(
                f"Examples differ in shape, unlike the first ones read. {_REMEDY}"
            ) from error

    def _leaves(self, tree: Any) -> list[Any]:
        try:
            return self.nesting.flatten_up_to(tree)
        except ValueError as error:
            raise SplitkeepError(f"Every example, and output_signature, must nest alike: {error}") from None

    def _conform(self, batch: Any) -> list[NDArray[Any]]:
        return [_conform(leaf, *form) for leaf, form in zip(self._leaves(batch), self._forms, strict=True)]


def _common_spec(leaves: tuple[NDArray[Any], ...]) -> Any:
    shapes = {leaf.shape[1:] for leaf in leaves}
    if len(set(map(len, shapes))) > 1:
        raise SplitkeepError(f"The rows of one column differ in rank ({brief(shapes)}). Reshape them alike.")
    shape = [sizes[0] if len(set(sizes)) == 1 else None for sizes in zip(*shapes, strict=True)]
    # NumPy reads an empty list as floats.
    dtypes = {leaf.dtype for leaf in leaves if leaf.size} or {leaves[0].dtype}
    if any(dtype.kind in "OUST" for dtype in dtypes):
        return tf.TensorSpec(shape, tf.string)
    try:
        return tf.TensorSpec(shape, tf.as_dtype(np.result_type(*dtypes).newbyteorder("=")))
    except TypeError:
        raise _no_such_type(leaves[0].dtype) from None


def _conform(leaf: NDArray[Any], dtype: Any, shape: Any) -> NDArray[Any]:
    if leaf.shape[1:] != shape and not shape.is_compatible_with(leaf.shape[1:]):
        raise SplitkeepError(f"An example has shape {leaf.shape[1:]}, where {shape} was expected. {_REMEDY}")
    if dtype is np.object_ or dtype is object:
        return _as_text(leaf)
    if leaf.size and not np.can_cast(leaf.dtype, dtype, "same_kind"):
        raise SplitkeepError(f"An example has type {leaf.dtype}, not {np.dtype(dtype)}. {_REMEDY}")
    return leaf.astype(dtype, copy=False)


def _as_text(leaf: NDArray[Any]) -> NDArray[Any]:
    # `numpy_function` cannot return NumPy's own strings unless they are ASCII.
    leaf = leaf.astype(object, copy=False)
    others = {kind for kind in set(map(type, leaf.flat)) if not issubclass(kind, str | bytes)}
    if odd := {kind for kind in others if not issubclass(kind, PurePath)}:
        raise _no_such_type(odd.pop().__name__)
    return objects(list(map(os.fsencode, leaf.flat))).reshape(leaf.shape) if others else leaf


def _no_such_type(kind: object) -> SplitkeepError:
    return SplitkeepError(
        f"TensorFlow has no type for a column that holds {kind}. "
        "Convert it to numbers or text with no missing values, or leave it out of the data."
    )
