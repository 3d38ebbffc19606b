"""Filters a stream of examples down to one split."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass
from itertools import compress, islice
from operator import itemgetter
from typing import Any

from torch.utils.data import DataLoader, IterableDataset

from splitkeep._base.arguments import whole
from splitkeep._base.errors import SplitkeepError
from splitkeep._loaders.collating import place_of
from splitkeep._loaders.select import selector


def select(
    stream: Iterable[Any],
    key: Callable[[Any], Any] | Hashable,
    name: str,
    *,
    by: Any,
    unknown: str = "error",
    block_size: int = 256,
) -> "Selected":
    """The examples of `stream` that `by` (a `Rule`, a `Manifest` or its path) puts in the split `name`.

    `key` is a function of an example, or the position or name of its key. The stream's own order and
    sharding among workers stay as they are. `block_size` examples are held and looked up at once.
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
        examples = iter(self.stream)
        while block := list(islice(examples, self.block_size)):
            keys = list(map(self._key_function(block[0]), block))
            _require_scalars(keys[0])
            yield from compress(block, self.keep(keys).tolist())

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
