"""Filters a stream of examples down to one split."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, compress, islice
from operator import itemgetter
from typing import Any, Literal

from torch.utils.data import DataLoader, IterableDataset, get_worker_info

from splitkeep._base.arguments import whole
from splitkeep._base.errors import SplitkeepError
from splitkeep._base.nesting import place_of
from splitkeep._loaders.opening import has_positions
from splitkeep._loaders.select import Authority, selector


def select(
    stream: Iterable[Any],
    key: Callable[[Any], Any] | Hashable,
    name: str,
    *,
    by: Authority,
    unknown: Literal["error", "exclude"] = "error",
    block_size: int = 256,
) -> "Selected":
    """An `IterableDataset` of the examples of a stream that are in one split.

    Args:
        stream: Single examples that can be read again in every epoch. An `IterableDataset` keeps its own
            order, and its own sharding among workers. A list or a dataset with positions is shared out here.
        key: The position or name of an example's key, or a function of the example.
        name: The split to keep.
        by: A `Manifest` or its path, whose ids are looked up, or a `Rule`, which agrees with `sk.split`.
        unknown: Whether an id that the manifest lacks is an "error", or one to "exclude".
        block_size: How many are held and looked up at once.

    Raises:
        SplitkeepError: There is no such split, or the stream can be read only once. While it is read: an id
            is unknown, or the stream is batched.

    >>> val = select([{"id": number} for number in range(50)], "id", "val", by=sk.Rule())
    >>> [example["id"] for example in val] == sk.split(range(50))["val"].ids
    True
    """
    if not isinstance(stream, Iterable) or isinstance(stream, Iterator | DataLoader):
        raise SplitkeepError(
            f"select() needs single examples that it can read again in every epoch, not a "
            f"{type(stream).__name__}. Pass the IterableDataset itself."
        )
    keep = selector(by, name, unknown=unknown)
    return Selected(stream, key, keep, whole("block_size", block_size, low=1))


# Frozen, so that a `worker_init_fn` that means to shard the stream fails here and does not repeat rows.
@dataclass(frozen=True, eq=False)
class Selected(IterableDataset[Any]):
    stream: Iterable[Any]
    key: Callable[[Any], Any] | Hashable
    keep: Callable[[Any], Any]
    block_size: int

    def __iter__(self) -> Iterator[Any]:
        # Chained, so that no Python runs for each example.
        return chain.from_iterable(self._kept_blocks())

    def _kept_blocks(self) -> Iterator[Iterator[Any]]:
        examples = self._share()
        while block := list(islice(examples, self.block_size)):
            keys = list(map(self._key_function(block[0]), block))
            _require_scalars(keys[0])
            yield compress(block, self.keep(keys).tolist())

    def _share(self) -> Iterator[Any]:
        """This worker's examples. Every worker has its own copy of the whole stream."""
        worker = get_worker_info()
        if worker is None or worker.num_workers == 1 or isinstance(self.stream, IterableDataset):
            return iter(self.stream)
        if not has_positions(self.stream):
            raise SplitkeepError(
                f"Each of {worker.num_workers} workers would read the whole {type(self.stream).__name__}. "
                "Pass a list, or an IterableDataset that shares its examples out by get_worker_info()."
            )
        return islice(self.stream, worker.id, None, worker.num_workers)

    def _key_function(self, example: Any) -> Callable[[Any], Any]:
        return (
            self.key if callable(self.key) else itemgetter(place_of(example, self.key, "key", "a function"))
        )

    def set_epoch(self, epoch: int) -> None:
        if hasattr(self.stream, "set_epoch"):
            self.stream.set_epoch(epoch)


def _require_scalars(key: Any) -> None:
    for part in key if isinstance(key, tuple) else [key]:
        if shape := tuple(getattr(part, "shape", ())):
            raise SplitkeepError(
                f"A key must be one value, or a tuple for a composite, but this one has shape {shape}. "
                "Select before batching."
            )
