"""Reads the batches that a plan names: gather, `transform`, collate, `batch_transform`."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

from optree import PyTreeSpec

from splitkeep._base.arguments import check_functions
from splitkeep._base.arrays import Positions
from splitkeep._base.errors import SplitkeepError
from splitkeep._base.forks import refuse_after_fork
from splitkeep._base.nesting import map_leaves
from splitkeep._loaders.collating import private_copy, stack
from splitkeep._loaders.feeds import Feed, sent_to
from splitkeep._loaders.opening import open_feeds
from splitkeep._loaders.schedule import Plan
from splitkeep._loaders.transforms import Batchwise, Transform, check_transforms
from splitkeep._results.split import Split

Collate = Callable[[list[Any]], Any]
"""A function from a list of examples to a batch."""
Request = tuple[Positions, Positions | None]
"""One batch's rows in the data, and their seeds if a transform needs them."""

# Large enough to spread the cost of a call over many batches, small enough to stay in the CPU's cache.
BLOCK_BYTES = 1 << 19
# Up to here, gathering a batch costs the training process less than receiving it from a worker.
_INSTANT_BYTES = 1 << 22


@dataclass(frozen=True, eq=False)
class Reader:
    """All that a worker needs. It holds nothing that grows with the number of ids but the data itself."""

    feeds: list[Feed]
    nesting: PyTreeSpec
    convert: Callable[[Any], Any]
    """Turns one leaf of a batch into the framework's type."""
    transform: Transform | None = None
    collate_fn: Collate | None = None
    batch_transform: Transform | None = None

    @classmethod
    def of(
        cls,
        split: Split,
        data: Any,
        convert: Callable[[Any], Any],
        transform: Transform | None = None,
        collate_fn: Collate | None = None,
        batch_transform: Transform | None = None,
    ) -> "Reader":
        if not isinstance(split, Split):
            raise SplitkeepError(
                f"A loader takes one split, such as splits['train'], and then the data, "
                f"but its first argument is a {type(split).__name__}."
            )
        check_functions(collate_fn=collate_fn)
        check_transforms(transform=transform, batch_transform=batch_transform)
        refuse_after_fork()
        split._check(data)
        return cls(*open_feeds(data), convert, transform, collate_fn, batch_transform)

    @property
    def needs_seeds(self) -> bool:
        return self.transform is not None or self.batch_transform is not None

    @property
    def needs_examples(self) -> bool:
        return self.transform is not None or self.collate_fn is not None

    @property
    def devices(self) -> set[Any]:
        return {feed.device for feed in self.feeds} - {None}

    def batches_in_block(self, batch_size: int, block_bytes: int = BLOCK_BYTES) -> int | None:
        """How many batches to gather at once, or None if the data is read row by row."""
        sizes = [feed.row_bytes for feed in self.feeds if feed.row_bytes is not None]
        if len(sizes) < len(self.feeds):
            return None
        return max(1, block_bytes // (batch_size * max(sum(sizes), 8)))

    def gains_from_workers(self, batch_size: int) -> bool:
        runs_users_code = self.needs_examples or self.needs_seeds
        if runs_users_code or not all(feed.is_instant for feed in self.feeds):
            return True
        if self.devices:
            return False
        return batch_size * sum(feed.row_bytes or 0 for feed in self.feeds) > _INSTANT_BYTES

    def requests(self, plan: Plan) -> Iterator[Request]:
        for span in plan.spans():
            yield self.request(plan, span)

    def request(self, plan: Plan, span: slice) -> Request:
        return plan.rows(span), plan.seeds[span].copy() if self.needs_seeds else None

    def read(self, plan: Plan) -> Iterator[Any]:
        per_block = self.batches_in_block(plan.steps.batch_size)
        if per_block is None or self.needs_examples:
            return map(self.__getitem__, self.requests(plan))
        batches = self._read_on_devices(plan) if self.devices else self._read_blocks(plan, per_block)
        if self.batch_transform is None:
            return batches
        return map(self._finish, batches, (plan.seeds[span].copy() for span in plan.spans()))

    def __getitem__(self, request: Request) -> Any:
        rows, seeds = request
        if self.needs_examples:
            return self.collate(self.examples(rows, seeds), seeds)
        parts = [map_leaves(self.convert, feed.take(rows)) for feed in self.feeds]
        return self._finish(self.nesting.unflatten(parts), seeds)

    def examples(self, rows: Positions, seeds: Positions | None) -> list[Any]:
        if self.transform is None or seeds is None:
            return self._joined([feed.examples(rows) for feed in self.feeds])
        if isinstance(self.transform, Batchwise):
            return self.transform.on_each(partial(self._own_examples, rows), seeds.tolist())
        return [self.transform(*pair) for pair in zip(self._own_examples(rows), seeds.tolist(), strict=True)]

    def _own_examples(self, rows: Positions) -> list[Any]:
        """Examples that a transform may edit. Gathered rows are copies already."""
        return self._joined(
            feed.examples(rows) if feed.row_bytes is not None else map(private_copy, feed.examples(rows))
            for feed in self.feeds
        )

    def _joined(self, parts: Iterable[Iterable[Any]]) -> list[Any]:
        if self.nesting.is_leaf():
            (examples,) = parts
            return list(examples)
        return list(map(self.nesting.unflatten, zip(*parts, strict=True)))

    def collate(self, examples: list[Any], seeds: Positions | None) -> Any:
        if self.collate_fn is not None:
            return self._finish(self.collate_fn(examples), seeds)
        return self._finish(map_leaves(self.convert, stack(examples)), seeds)

    def _finish(self, batch: Any, seeds: Positions | None) -> Any:
        return batch if self.batch_transform is None else self.batch_transform(batch, self.convert(seeds))

    def _read_blocks(self, plan: Plan, per_block: int) -> Iterator[Any]:
        for start, stop, size in plan.steps.runs():
            for first in range(start, stop, size * per_block):
                rows = plan.rows(slice(first, min(first + size * per_block, stop)))
                blocks = [feed.take(rows) for feed in self.feeds]
                cut = [block.reshape(len(rows) // size, size, *block.shape[1:]) for block in blocks]
                parts = [map(self.convert, block) for block in cut]
                yield from map(self.nesting.unflatten, zip(*parts, strict=True))

    def _read_on_devices(self, plan: Plan) -> Iterator[Any]:
        """The host waits for a device whenever it copies to it, so a pass sends all its rows at once."""
        rows = plan.rows(slice(None))
        rows_on = {None: rows} | {device: sent_to(device, rows) for device in self.devices}
        for span in plan.spans():
            parts = [feed.take(rows_on[feed.device][span]) for feed in self.feeds]
            yield self.nesting.unflatten(map(self.convert, parts))
