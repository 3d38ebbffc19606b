"""Objects that give rows by `[i]`: what they hold, and which rows a wrapper selects."""

import copy
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple, NoReturn

import numpy as np

from splitkeep._base.arrays import Positions
from splitkeep._base.foreign.columns import ContentIds
from splitkeep._base.foreign.kinds import is_a
from splitkeep._base.foreign.taking import Subset, length


def is_dataset(data: Any) -> bool:
    """Whether `[i]` runs someone's own code, as opposed to reading a column or table."""
    if is_a(data, "datasets", "Dataset", "Column") or is_a(data, "pyarrow", "Array", "ChunkedArray"):
        return False
    is_plain = isinstance(data, list | tuple | range | Mapping | ContentIds)
    is_array = hasattr(data, "shape") and any(hasattr(data, name) for name in ("dtype", "dtypes", "schema"))
    return not is_plain and not is_array and rows_in(data) > 0


def attributes(dataset: Any) -> dict[str, Any]:
    """What the object stores. No property is run."""
    slots = (name for kind in type(dataset).__mro__ for name in vars(kind).get("__slots__", ()))
    in_slots = {name: getattr(dataset, name, None) for name in slots if not name.startswith("__")}
    return in_slots | dict(getattr(dataset, "__dict__", {}))


def rows_in(attribute: Any) -> int:
    """The length of a value that has rows by position, or else 0."""
    try:
        return 0 if isinstance(attribute, Mapping) else length(attribute) or 0
    except Exception:  # anyone's object, such as a closed file
        return 0


def joined_parts(value: Any, count: int) -> list[Any]:
    """The datasets that `value` lists, if they have `count` rows end to end, as in a `ConcatDataset`."""
    if not isinstance(value, list | tuple) or not value or not all(map(_can_be_joined, value)):
        return []
    return list(value) if sum(map(rows_in, value)) == count else []


def _can_be_joined(part: Any) -> bool:
    return is_dataset(part) or is_a(part, "datasets", "Dataset") or is_a(part, "torch.utils.data", "Dataset")


class Selection(NamedTuple):
    attribute: str
    rows: Positions
    among: int
    """How many rows there are to select from."""


def selection(dataset: Any) -> Selection | None:
    """The attribute through which `[i]` finds its row in the others, as in a `Subset`."""
    if isinstance(dataset, Subset) or is_a(dataset, "torch.utils.data", "Subset"):
        among = len(dataset.dataset)
        return Selection("indices", np.arange(among)[np.asarray(dataset.indices, np.int64)], among)
    held = attributes(dataset)
    longest = max(map(rows_in, held.values()), default=0)
    for name, value in held.items():
        rows = _distinct_positions(value, len(dataset), longest)
        if rows is None:
            continue
        moved = np.flatnonzero(rows != np.arange(len(rows)))
        if not len(moved) and longest == len(rows):
            continue
        # Ids and ranks look just like positions, so only the dataset itself can tell.
        row = int(moved[0]) if len(moved) else 0
        read = first_read(dataset, row, sparing=name)
        if read is not None and read.position == rows[row] and rows.max() < len(held[read.attribute]):
            return Selection(name, rows, len(held[read.attribute]))
    return None


def _distinct_positions(value: Any, count: int, among: int) -> Positions | None:
    is_column = isinstance(value, list | tuple | range | np.ndarray) or is_a(value, "torch", "Tensor")
    if not is_column or rows_in(value) != count or not _is_integer(value[0]):
        return None
    with suppress(TypeError, ValueError, OverflowError):
        rows = np.asarray(value, np.int64)
        if rows.min() >= 0 and rows.max() < among and np.bincount(rows).max() == 1:
            return rows
    return None


def _is_integer(value: Any) -> bool:
    return type(value.tolist() if getattr(value, "ndim", None) == 0 else value) is int


class Read(NamedTuple):
    attribute: str
    position: int


class _Asked(BaseException):
    """Stops `[i]` before it opens a file. It is no `Exception`, since datasets catch those and try again."""


class _StandIn:
    def __init__(self, attribute: str, count: int) -> None:
        self._attribute, self._count = attribute, count
        self.iloc = self

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, position: Any) -> NoReturn:
        raise _Asked(Read(self._attribute, int(position)))


def first_read(dataset: Any, row: int, sparing: str | None = None) -> Read | None:
    """Which column `dataset[row]` reads first, and where. It runs on a copy that has stand-ins for them."""
    try:
        probe = copy.copy(dataset)
        for name, value in attributes(dataset).items():
            count = rows_in(value)
            if name != sparing and count >= len(dataset):
                object.__setattr__(probe, name, _StandIn(name, count))
        probe[row]
    except _Asked as asked:
        return Read(*asked.args[0])
    except Exception:  # anyone's code, which then tells nothing
        return None
    return None
