"""Builds pure `tf.data` datasets: an epoch's rows and seeds, gathered in blocks, then cut into batches."""

from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np
import tensorflow as tf

from splitkeep._base.arrays import Positions
from splitkeep._base.errors import SplitkeepError
from splitkeep._base.wording import few
from splitkeep._loaders.reader import Reader
from splitkeep._loaders.schedule import Schedule
from splitkeep._loaders.steps import Position, Run
from splitkeep._loaders.transforms import Transform

from ._signature import Signature

# A call into Python costs far more here than in the other adapters, so blocks are larger.
BLOCK_BYTES = 1 << 22

_STATEFUL_RANDOM = (
    "AssignVariableOp",  # how the seed generators of Keras's random layers advance
    "Multinomial",
    "ParameterizedTruncatedNormal",
    "Random",
    "Rng",
    "SampleDistortedBoundingBox",
    "StatefulRandom",
    "StatefulStandardNormal",
    "StatefulTruncatedNormal",
    "StatefulUniform",
    "TruncatedNormal",
)

as_written = tf.autograph.experimental.do_not_convert


class Pipeline:
    """Makes a new dataset on each call, because one made eagerly cannot be used in a `tf.Graph`."""

    def __init__(
        self,
        schedule: Schedule,
        reader: Reader,
        signature: Signature,
        transform: Transform | None,
        batch_transform: Transform | None,
    ) -> None:
        self._schedule, self._reader, self._signature = schedule, reader, signature
        self._transform, self._batch_transform = transform, batch_transform
        self._needs_seeds = needs_seeds = transform is not None or batch_transform is not None

        def plan(*start: np.int64) -> tuple[Positions, Positions]:
            planned = schedule.plan(Position(*map(int, start)))
            return planned.rows(slice(None)), planned.seeds if needs_seeds else np.empty(0, np.int64)

        def read(rows: Positions) -> list[Any]:
            return signature.read(rows)

        # TensorFlow holds callbacks weakly, and a bound method would die with the function that traced it.
        self._plan, self._read = plan, read

    def dataset(self, start: Position, epochs: int | None) -> Any:
        """From `start` through `epochs` epochs, or without end."""
        schedule = self._schedule
        stop = 2**62 if epochs is None else start.epoch + epochs
        if start.rows:
            dataset = self._epochs(start, start.epoch + 1)
            if epochs != 1:
                dataset = dataset.concatenate(self._epochs(Position(start.epoch + 1), stop))
        else:
            dataset = self._epochs(start, stop)
        if epochs is None:
            count = tf.data.INFINITE_CARDINALITY if len(schedule) else 0
        else:
            count = len(schedule.steps(start)) + (epochs - 1) * len(schedule)
        options = tf.data.Options()
        if schedule.shard:
            options.experimental_distribute.auto_shard_policy = tf.data.experimental.AutoShardPolicy.OFF
        return dataset.apply(tf.data.experimental.assert_cardinality(count)).with_options(options)

    def _epochs(self, start: Position, stop: int) -> Any:
        runs = _with_short_ends(self._schedule.steps(start).runs())
        if not runs:
            # A rank with no rows still needs a dataset of the right type.
            stop, runs = start.epoch, [Run(0, 0, self._schedule.batch_size)]

        @as_written  # type: ignore[untyped-decorator]
        def one_epoch(epoch: Any) -> Any:
            position = [epoch, start.rows, start.bucket_size]
            rows, seeds = tf.numpy_function(self._plan, position, [tf.int64] * 2, stateful=False)
            rows, seeds = tf.ensure_shape(rows, [None]), tf.ensure_shape(seeds, [None])
            return reduce(tf.data.Dataset.concatenate, [self._batches(rows, seeds, run) for run in runs])

        return tf.data.Dataset.range(start.epoch, stop).flat_map(one_epoch)

    def _batches(self, rows: Any, seeds: Any, run: Run) -> Any:
        """Elements are (data, seeds) until the last step here, where there is a transform."""
        size, fixed = run.batch_size, self._schedule.drop_last
        dataset = self._blocks(rows, seeds, run)
        if self._transform is None and self._signature.is_regular:
            dataset = dataset.rebatch(size, drop_remainder=fixed)
        else:
            dataset = dataset.unbatch()
            if self._transform is not None:
                transform = _traced("transform", self._transform, dataset.element_spec)
                dataset = _map(dataset, lambda example, seed: (transform(example, seed), seed))
            dataset = dataset.ragged_batch(size, drop_remainder=fixed)
        if self._batch_transform is not None:
            return _map(dataset, _traced("batch_transform", self._batch_transform, dataset.element_spec))
        return dataset.map(as_written(lambda batch, _: batch)) if self._needs_seeds else dataset

    def _blocks(self, rows: Any, seeds: Any, run: Run) -> Any:
        signature = self._signature
        batches = self._reader.batches_in_block(run.batch_size, BLOCK_BYTES) or 1
        size = run.batch_size * batches if signature.is_regular else 1

        @as_written  # type: ignore[untyped-decorator]
        def block(first: Any) -> Any:
            span = slice(first, tf.minimum(first + size, run.stop))
            dtypes = [spec.dtype for spec in signature.specs]
            leaves = tf.nest.flatten(tf.numpy_function(self._read, [rows[span]], dtypes, stateful=False))
            shaped = [
                tf.ensure_shape(leaf, tf.TensorShape([None]).concatenate(spec.shape))
                for leaf, spec in zip(leaves, signature.specs, strict=True)
            ]
            data = signature.nesting.unflatten(shaped)
            if not self._needs_seeds:
                return data
            return data, tf.stack([seeds[span], tf.zeros_like(seeds[span])], axis=1)

        return tf.data.Dataset.range(run.start, run.stop, size).map(block)


def _with_short_ends(runs: list[Run]) -> list[Run]:
    """Batching leaves a short last batch by itself, and each run costs functions to trace and compile."""
    if len(runs) == 2 and runs[1].batch_size <= runs[0].batch_size:
        return [runs[0]._replace(stop=runs[1].stop)]
    return runs


def _map(dataset: Any, function: Callable[..., Any]) -> Any:
    call = as_written(lambda *element: function(*element))
    return dataset.map(call, num_parallel_calls=tf.data.AUTOTUNE, deterministic=True)


def _traced(name: str, transform: Transform, element_spec: Any) -> Any:
    """The transform as a `tf.function`, if its only randomness is its seed."""
    function = tf.function(lambda data, seed: transform(data, seed))
    graph = function.get_concrete_function(*element_spec).graph.as_graph_def()
    nodes = [*graph.node, *(node for inner in graph.library.function for node in inner.node_def)]
    if random := sorted({node.op for node in nodes if node.op.startswith(_STATEFUL_RANDOM)}):
        raise SplitkeepError(
            f"{name} uses stateful operations ({few(random)}), so it would give other values on every read. "
            "Pass its seed to tf.random.stateless_* or tf.image.stateless_*, or put Keras's random layers "
            "in the model."
        )
    return function
