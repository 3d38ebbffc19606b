"""Reads the rows of a Hugging Face dataset straight from its Arrow buffers, as its own format gives them."""

import sys
from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from splitkeep._base.arrays import Positions
from splitkeep._base.errors import SplitkeepError
from splitkeep._base.foreign.kinds import is_a

_FLOAT_OF_FORMAT = {None: np.float64, "numpy": np.float32, "torch": np.float32}
_READING_METHODS = ("__getitem__", "__getitems__", "_getitem")
_BYTES_OF_A_TEXT = 64
# One array is gathered several times faster than many chunks, and up to here the copy is no burden.
_JOINED_BYTES = 1 << 27


class StoredColumn(ABC):
    """One column of a dataset. It is sent to a spawned worker as the dataset, which knows its files."""

    row_bytes: int | None
    """The size of a row, where `gather` can read many as one array."""

    def __init__(self, dataset: Any, name: str, table_rows: Positions | None) -> None:
        self._dataset, self._name, self._table_rows = dataset, name, table_rows
        self._settings = dataset.format
        self._format = self._settings["type"]
        self._open(dataset.data.column(name))

    def __reduce__(self) -> tuple[Any, ...]:
        self._refuse_other_format()
        return type(self), (self._dataset, self._name, self._table_rows)

    @abstractmethod
    def gather(self, rows: Positions) -> NDArray[Any]: ...

    def examples(self, rows: Positions) -> list[Any]:
        return self._one_by_one(self.gather(rows))

    @abstractmethod
    def _open(self, column: Any) -> None: ...

    def _in_table(self, rows: Positions) -> Positions:
        self._refuse_other_format()
        return rows if self._table_rows is None else self._table_rows[rows]

    def _refuse_other_format(self) -> None:
        if self._dataset.format != self._settings:
            raise SplitkeepError(
                "The dataset's format or transform was set after the loader was made. Set it first, or make "
                "the loader again."
            )

    def _widened(self, values: NDArray[Any]) -> NDArray[Any]:
        dtype = {"b": np.bool_, "f": _FLOAT_OF_FORMAT[self._format]}.get(values.dtype.kind, np.int64)
        return values.astype(dtype, copy=False)

    def _one_by_one(self, values: NDArray[Any]) -> list[Any]:
        if self._format == "torch":
            return list(sys.modules["torch"].from_numpy(values).unbind())
        return list(values if self._format == "numpy" else values.tolist())


class _Numbers(StoredColumn):
    def _open(self, column: Any) -> None:
        self._values, self.row_bytes = column.to_numpy(), 8

    def gather(self, rows: Positions) -> NDArray[Any]:
        return self._widened(self._values[self._in_table(rows)])


class _Chunked(StoredColumn):
    """Read chunk by chunk, because to join them would copy a file of any size into memory."""

    def _open(self, column: Any) -> None:
        self._chunks = [chunk for chunk in column.chunks if len(chunk)]
        self._first_rows = np.cumsum([0, *map(len, self._chunks)])

    def _places(self, rows: Positions) -> tuple[Positions, Positions]:
        """Each row's chunk, and its position there."""
        rows = self._in_table(rows)
        chunks = np.searchsorted(self._first_rows, rows, side="right") - 1
        return chunks, rows - self._first_rows[chunks]


class _Texts(_Chunked):
    def _open(self, column: Any) -> None:
        super()._open(column)
        self.row_bytes = _BYTES_OF_A_TEXT + column.nbytes // len(column)

    def gather(self, rows: Positions) -> NDArray[Any]:
        return np.array(self.examples(rows), dtype=object)

    def examples(self, rows: Positions) -> list[Any]:
        chunks, places = self._places(rows)
        return [
            self._chunks[chunk][at].as_py()
            for chunk, at in zip(chunks.tolist(), places.tolist(), strict=True)
        ]


class _Lists(_Chunked):
    def _open(self, column: Any) -> None:
        super()._open(column)
        self._values = [chunk.flatten().to_numpy() for chunk in self._chunks]
        lengths = np.concatenate([chunk.value_lengths().to_numpy() for chunk in self._chunks])
        self._width = int(lengths[0])
        if self._width and (lengths == self._width).all():
            self.row_bytes = 8 * self._width
            self._values = [values.reshape(-1, self._width) for values in self._values]
            if len(self._values) > 1 and column.nbytes <= _JOINED_BYTES:
                self._values = [np.concatenate(self._values)]
        else:
            self.row_bytes = None
            self._starts = np.append(0, np.cumsum(lengths, dtype=np.int64))

    def gather(self, rows: Positions) -> NDArray[Any]:
        if len(self._values) == 1:
            return self._widened(self._values[0].take(self._in_table(rows), axis=0))
        chunks, places = self._places(rows)
        pieces = [self._values[chunk][at] for chunk, at in zip(chunks.tolist(), places.tolist(), strict=True)]
        return self._widened(np.concatenate(pieces).reshape(len(rows), self._width))

    def examples(self, rows: Positions) -> list[Any]:
        if self.row_bytes is not None:
            return super().examples(rows)
        chunks, places = self._places(rows)
        first_rows = self._first_rows[chunks]
        starts, stops = (
            self._starts[first_rows + at] - self._starts[first_rows] for at in (places, places + 1)
        )
        spans = zip(chunks.tolist(), starts.tolist(), stops.tolist(), strict=True)
        pieces = [self._values[chunk][start:stop] for chunk, start, stop in spans]
        if self._format is None:
            return [piece.tolist() for piece in pieces]
        joined, lengths = self._widened(np.concatenate(pieces)), stops - starts
        if self._format == "torch":
            return list(sys.modules["torch"].from_numpy(joined).split(lengths.tolist()))
        return np.split(joined, np.cumsum(lengths[:-1]))


def stored_columns(dataset: Any) -> dict[str, StoredColumn] | None:
    """The columns that a dataset shows, unless one is missing values, or needs decoding or a transform."""
    if not is_a(dataset, "datasets", "Dataset") or not len(dataset) or not _is_read_as_stored(dataset):
        return None
    shown = dataset.format["columns"]
    kinds = {name: _kind_of(dataset, name) for name in dataset.column_names if name in shown}
    readable = {name: kind for name, kind in kinds.items() if kind is not None}
    if not readable or len(readable) < len(kinds):
        return None
    # `select`, `shuffle` and `filter` leave the table as it is, and keep a list of its rows.
    table_rows = None if dataset._indices is None else dataset._indices.column(0).to_numpy().astype(np.int64)
    return {name: kind(dataset, name, table_rows) for name, kind in readable.items()}


def _is_read_as_stored(dataset: Any) -> bool:
    plain, form = sys.modules["datasets"].Dataset, dataset.format
    is_overridden = any(getattr(type(dataset), name) is not getattr(plain, name) for name in _READING_METHODS)
    has_options = form["format_kwargs"] or form["output_all_columns"]
    return form["type"] in _FLOAT_OF_FORMAT and not has_options and not is_overridden


def _kind_of(dataset: Any, name: str) -> type[StoredColumn] | None:
    types, column = sys.modules["pyarrow"].types, dataset.data.column(name)
    kind = column.type
    if column.null_count:
        return None
    if _is_number(kind) or types.is_boolean(kind):
        return _Numbers
    if types.is_string(kind) or types.is_large_string(kind):
        # The NumPy format has a text type of its own.
        is_plain = is_a(dataset.features[name], "datasets", "Value") and dataset.format["type"] != "numpy"
        return _Texts if is_plain else None
    is_list = types.is_list(kind) or types.is_large_list(kind) or types.is_fixed_size_list(kind)
    if is_list and _is_number(kind.value_type):
        return None if any(chunk.flatten().null_count for chunk in column.chunks) else _Lists
    return None


def _is_number(kind: Any) -> bool:
    types = sys.modules["pyarrow"].types
    fits_int64 = types.is_integer(kind) and not types.is_uint64(kind)
    return bool(fits_int64 or types.is_float32(kind) or types.is_float64(kind))
