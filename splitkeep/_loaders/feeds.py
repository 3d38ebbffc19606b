"""A feed supplies one part of each example, from one column or dataset. Each kind reads in its own way."""

import math
import sys
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from splitkeep._base.arrays import Positions
from splitkeep._base.foreign.arrow_rows import StoredColumn
from splitkeep._base.foreign.unwrapping import read_examples
from splitkeep._loaders.collating import is_tensor, is_tv_tensor, objects, private_copy, stack, to_numpy
from splitkeep._loaders.mapped import Mapped, is_mapped, locate


class Feed:
    """Anything with `len` and `[i]`. It is always indexed, since its `[i]` may do real work."""

    row_bytes: int | None = None
    """Set where many batches can be gathered at once, as one array."""
    device: Any = None
    """The GPU or other torch device that holds the rows, if they are not in the host's memory."""
    is_instant = False
    """Whether a gather only copies memory: it waits for no disk, and runs no Python for each row."""
    odd_rows: Sequence[int] = ()
    """Where rows are known to differ in shape: a few that show every way in which they do."""

    def __init__(self, source: Any) -> None:
        self.source = source

    def examples(self, rows: Positions) -> list[Any]:
        """The rows one by one, for a transform or a collate function."""
        return read_examples(self.source, rows.tolist())

    def take(self, rows: Positions) -> Any:
        """The rows as one batch."""
        return stack(self.examples(rows))


class ArrayFeed(Feed):
    def __init__(self, source: NDArray[Any] | Mapped) -> None:
        self.source = source.open() if isinstance(source, Mapped) else np.asarray(source)
        self.row_bytes = self.source.itemsize * math.prod(self.source.shape[1:])
        self._mapped = locate(self.source)
        self.is_instant = not is_mapped(self.source)

    def __reduce__(self) -> tuple[Any, ...]:
        is_in_file = self._mapped is not None and self._mapped.still_holds(self.source)
        return type(self), (self._mapped if is_in_file else self.source,)

    def examples(self, rows: Positions) -> list[Any]:
        return list(self.take(rows))

    def take(self, rows: Positions) -> Any:
        return _gather(self.source, rows)


class TensorFeed(Feed):
    """Keeps no NumPy view: that would dangle once torch moved the tensor into shared memory."""

    def __init__(self, source: Any) -> None:
        self.source = source.detach()
        self.row_bytes = source.element_size() * math.prod(source.shape[1:])
        self.device, self.is_instant = None if source.is_cpu else source.device, True

    def examples(self, rows: Positions) -> list[Any]:
        examples = list(sys.modules["torch"].as_tensor(self.take(rows)).unbind())
        if not is_tv_tensor(self.source):
            return examples
        wrap = sys.modules["torchvision.tv_tensors"].wrap
        return [wrap(example, like=self.source) for example in examples]

    def take(self, rows: Positions) -> Any:
        if self.device is not None:
            return self.source.index_select(0, sent_to(self.device, rows))
        try:
            array = self.source.numpy()
        except (TypeError, RuntimeError):  # of a type that NumPy lacks
            return self.source[rows]
        return _gather(array, rows)


class StoredFeed(Feed):
    """A column of a Hugging Face dataset."""

    def __init__(self, source: StoredColumn) -> None:
        self.source, self.row_bytes = source, source.row_bytes

    def examples(self, rows: Positions) -> list[Any]:
        return list(self.source.examples(rows))

    def take(self, rows: Positions) -> Any:
        return super().take(rows) if self.row_bytes is None else self.source.gather(rows)


class SparseFeed(Feed):
    """A SciPy sparse matrix, made dense a batch at a time."""

    def __init__(self, source: Any) -> None:
        self.source = source.tocsr()
        self.row_bytes = source.dtype.itemsize * source.shape[1]

    def examples(self, rows: Positions) -> list[Any]:
        return list(self.take(rows))

    def take(self, rows: Positions) -> Any:
        return self.source[rows].toarray()


class TextFeed(Feed):
    """Strings packed in one buffer. A forked worker would copy every page of objects that it read."""

    def __init__(self, texts: Sequence[str]) -> None:
        encoded = [text.encode(errors="surrogatepass") for text in texts]
        self.source = b"".join(encoded)
        self._bounds = np.cumsum([0, *map(len, encoded)])
        self.row_bytes = 64 + len(self.source) // len(texts)

    def examples(self, rows: Positions) -> list[Any]:
        spans = zip(self._bounds[rows].tolist(), self._bounds[rows + 1].tolist(), strict=True)
        return [self.source[start:stop].decode(errors="surrogatepass") for start, stop in spans]

    def take(self, rows: Positions) -> Any:
        return objects(self.examples(rows))


class RaggedFeed(Feed):
    """Rows of different shapes. A batch is an object array of them, even if it happens to be regular."""

    def __init__(self, source: Sequence[Any], odd_rows: Sequence[int]) -> None:
        self.source, self.odd_rows = source, odd_rows

    def take(self, rows: Positions) -> Any:
        return objects([to_numpy(private_copy(row)) for row in self.examples(rows)])


def sent_to(device: Any, rows: Positions) -> Any:
    """The rows as a tensor on a device. Those that are there already are not copied."""
    return sys.modules["torch"].as_tensor(rows, device=device)


def _gather(array: NDArray[Any], rows: Positions) -> NDArray[Any]:
    # `take` is the faster, but it first copies the whole of an array that is not contiguous.
    return array.take(rows, axis=0) if array.flags.c_contiguous and array.flags.aligned else array[rows]


def list_feed(items: Sequence[Any]) -> Feed:
    kinds = set(map(type, items))
    if all(issubclass(kind, str) for kind in kinds):
        return TextFeed(items)
    if all(issubclass(kind, int | float | np.number | np.bool_) for kind in kinds):
        numbers = np.array(items)
        # NumPy rounds integers that fit no single integer type.
        is_rounded = kinds == {int} and numbers.dtype.kind == "f"
        return ArrayFeed(objects(items) if is_rounded else numbers)
    if kinds == {list}:
        return _arrays_feed(_as_arrays(items))
    if all(issubclass(kind, np.ndarray) for kind in kinds) or all(map(is_tensor, items)):
        return _arrays_feed(items)
    return Feed(items)


def _as_arrays(lists: Sequence[list[Any]]) -> list[NDArray[Any]]:
    """One type for all rows, since NumPy reads an empty list as floats."""
    arrays = [_as_array(row) for row in lists]
    dtype = np.result_type(*{array.dtype for array in arrays if array.size} or {np.dtype(float)})
    return [array.astype(dtype, copy=False) for array in arrays]


def _as_array(row: list[Any]) -> NDArray[Any]:
    try:
        array = np.array(row)
    except ValueError:
        return objects(row)
    return np.array(row, dtype=object) if array.dtype.kind in "US" else array


def _arrays_feed(arrays: Sequence[Any]) -> Feed:
    row_of_shape = {tuple(array.shape): row for row, array in enumerate(arrays)}
    if len(row_of_shape) == 1:
        return Feed(arrays)
    odd_rows = set()
    for axis in range(max(map(len, row_of_shape))):
        row_of_size = {shape[axis]: row for shape, row in row_of_shape.items() if axis < len(shape)}
        odd_rows |= {row_of_size[min(row_of_size)], row_of_size[max(row_of_size)]}
    return RaggedFeed(arrays, sorted(odd_rows))
