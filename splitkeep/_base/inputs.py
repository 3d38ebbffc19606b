"""Names for the kinds of value that users pass. They are protocols, so no other library is imported."""

import os
from collections.abc import Iterable
from typing import Any, Protocol, TypeAlias


class Indexable(Protocol):
    """Anything with rows by position: an array, a tensor, a list, a table, a dataset, or a tuple of them."""

    def __getitem__(self, row: Any, /) -> Any: ...


Values: TypeAlias = Iterable[Any] | Indexable
"""One value a row: a list, range, array, tensor or Series."""

ColumnSpec: TypeAlias = str | int | Values
"""A column's name, a list of names, or the values themselves."""

PathLike: TypeAlias = str | os.PathLike[str]
