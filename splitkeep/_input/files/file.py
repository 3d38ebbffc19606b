"""A file as data, with the options that settle what it leaves open."""

import gc
from collections.abc import Iterator, Sequence, Set
from contextlib import contextmanager
from dataclasses import KW_ONLY, dataclass, field
from functools import partial
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

import numpy as np
import polars as pl
from numpy.typing import NDArray

from splitkeep._base.errors import SplitkeepError
from splitkeep._base.foreign.columns import as_column
from splitkeep._base.hints import FileOption, Hint
from splitkeep._base.inputs import PathLike
from splitkeep._base.remote import Location, as_location
from splitkeep._base.wording import brief, few
from splitkeep._core.cells import row_ids
from splitkeep._input.files.asked import Layout, Wanted
from splitkeep._input.files.blocks import stacked
from splitkeep._input.files.cells import PADDING
from splitkeep._input.files.dealing import Dealer
from splitkeep._input.files.formats import FORMATS, Format
from splitkeep._input.files.lists import may_be_list
from splitkeep._input.files.parts import Parts, Stamp
from splitkeep._input.files.places import is_pipe
from splitkeep._input.files.separators import has_columns
from splitkeep._input.files.sets import is_glob
from splitkeep._input.files.stored import Stored

ROW_ID = "\0id"
"""A name that no column of a text file can have."""


@dataclass(frozen=True)
class File:
    """A file of rows, with the options that settle what the file itself leaves open.

    A plain path does wherever a `File` does, until an error message asks for one of these.

    Args:
        path: A CSV, TSV, JSON Lines, JSON, COCO, Parquet, Feather or Excel file, or a text list, which may be
            compressed. Or a glob, a list or a folder of such files with the same columns. Any of
            these can be at an `s3://`, `gs://` or `az://` URL.
        columns: A name for each column of a file that has no header.
        encoding: The encoding of a text file that has no byte-order mark. The default is UTF-8.
        separator: The character between cells, where `" "` is any white space. By default, the one under
            which the named columns appear.
        sheet: A worksheet's name. By default, the one that has the named columns.
        header_row: The header's line or row, counted from 1. By default, the first with the named columns.
            With `columns`, those names replace it.
        format: `csv`, `tsv`, `txt`, `jsonl`, `json`, `coco`, `parquet`, `feather` or `xlsx`. By default,
            what the suffix says.
        texts: Content columns that hold the texts themselves, although they look like file paths.

    Raises:
        SplitkeepError: If an option is not allowed. The file is first opened by the call that gets it.

    >>> with open("clips.txt", "w") as lines:
    ...     lines.writelines(f"{n}.wav speaker{n // 2}\\n" for n in range(100))
    >>> clips = sk.File("clips.txt", columns=["clip", "speaker"])
    >>> len(sk.freeze("splits.json", clips, id="clip", group="speaker")["val"])
    20
    """

    if TYPE_CHECKING:

        def __init__(
            self,
            path: PathLike | Sequence[PathLike],
            *,
            columns: Sequence[str] | None = None,
            encoding: str | None = None,
            separator: str | None = None,
            sheet: str | None = None,
            header_row: int | None = None,
            format: str | None = None,
            texts: Sequence[str] = (),
        ) -> None: ...

    path: Location
    """The first, if a list was given."""
    _: KW_ONLY
    columns: tuple[str, ...] | None = None
    encoding: str | None = None
    separator: str | None = None
    sheet: str | None = None
    header_row: int | None = None
    format: str | None = None
    texts: Sequence[str] = ()
    _given: tuple[Location, ...] = field(init=False, repr=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "_given", _checked_paths(self.path))
        object.__setattr__(self, "path", self._given[0])
        object.__setattr__(self, "texts", (self.texts,) if isinstance(self.texts, str) else tuple(self.texts))
        if self.columns is not None:
            object.__setattr__(self, "columns", _checked_names(self.columns))
        if self.separator is not None and not _can_separate(self.separator):
            raise SplitkeepError(
                f"The separator must be one ASCII character, such as ';', not {brief(self.separator)}.",
                Hint("For any white space, pass {}.", FileOption("separator", " ")),
            )
        if self.header_row is not None and not (
            isinstance(self.header_row, Integral) and self.header_row >= 1
        ):
            raise SplitkeepError(
                Hint("{} is not allowed. It counts from 1.", FileOption("header_row", self.header_row))
            )
        if self.format is not None and self.format not in FORMATS:
            raise SplitkeepError(f"Unknown format {brief(self.format)}. Use one of {', '.join(FORMATS)}.")

    def read(
        self, columns: Sequence[str], optional: Sequence[str] = (), identified_by: Sequence[str] = ()
    ) -> pl.DataFrame | pl.Series:
        """The named columns, and those of `optional` that exist, each named as it was asked for.

        With no column named, a text list gives its lines as a Series, and any other file all of its columns.
        The columns of `identified_by` are not kept: they make the column `ROW_ID`, a block at a time.
        """
        required = tuple(dict.fromkeys([*columns, *identified_by]))
        kept = {*columns, *optional}
        wanted = Wanted(required, tuple(optional), bool(identified_by), frozenset(identified_by) - kept)
        with _without_cycle_collection():
            blocks = self._parts().blocks(wanted, partial(_identified, identified_by, kept))
        with Stored(self.path).naming_faults():
            rows = stacked([block.rows for block in blocks])
        if blocks[-1].names is None:
            return rows.to_series()
        if not self.texts:
            return rows
        flat = [column.name for column in rows if not column.dtype.is_nested() and column.dtype != pl.Object]
        return rows.cast({name: pl.Binary for name in self.texts if name in flat})

    def column_names(self, columns: Sequence[str] = ()) -> list[str]:
        """All the columns, as the first rows show them. `columns` are some that the header must have."""
        names = self._parts().first_block(columns).names or ()
        return [name for spelled in names if (name := spelled.strip(PADDING))]

    def first_rows(self, columns: Sequence[str] = ()) -> pl.DataFrame:
        """Of the named columns or, with none named, of all."""
        with _without_cycle_collection():
            return self._parts().first_block(columns).rows

    def found_format(self) -> Format:
        """The one that was named, or else that the first file shows."""
        return self._parts().format

    def stored_parts(self) -> list[Stored]:
        return self._parts().stored

    def default_settings(self) -> dict[str, str]:
        """The arguments of `freeze` that the format implies, for a call that leaves them out."""
        return dict(self.found_format().settings)

    def rows_suffix(self) -> str:
        """The suffix for the files that `write_rows` fills."""
        parts = self._parts()
        format, suffix = parts.format, parts.stored[0].suffix()
        return format.written_as or (suffix if suffix in format.suffixes else format.suffixes[0])

    def stamp(self) -> Stamp:
        """What changes when any of the files does."""
        return self._parts().stamp()

    def write_rows(
        self, codes: NDArray[np.integer], streams: Sequence[BinaryIO], *, columns: Sequence[str], stamp: Stamp
    ) -> None:
        """Reads the rows again, and writes each to the stream that its code names, or nowhere if negative.

        `columns` are those that were read, which settle the header. `stamp` was taken before that.
        """
        wanted = Wanted(tuple(name for name in columns if name != ROW_ID))
        self.refuse_changed(stamp)
        self._parts().write(wanted, Dealer(codes, streams))
        self.refuse_changed(stamp)

    @property
    def paths(self) -> list[Location]:
        """Each file that is read."""
        return self._parts().paths

    @property
    def is_local(self) -> bool:
        return all(isinstance(place, Path) for place in self._given)

    @property
    def is_one_file(self) -> bool:
        """Only then do other tools see its rows in the same order."""
        return len(self.paths) == 1

    @property
    def folder(self) -> Path | None:
        """Where the paths in its cells start from, if it is on this machine."""
        first = self.paths[0] if isinstance(self.path, Path) and is_glob(self.path) else self.path
        return first.parent if isinstance(first, Path) else None

    def read_ids(self) -> pl.Series:
        """The ids that this file lists: its lines, or else the first of `columns`."""
        rows = self.read(self.columns[:1] if self.columns else ())
        if isinstance(rows, pl.DataFrame) and not self.columns:
            raise SplitkeepError(
                f"{self} is a table. Pass a text file with one id a line,",
                Hint(
                    "or name its columns with the id first, as in {}.", FileOption("columns", ["id", "label"])
                ),
            )
        return rows.to_series() if isinstance(rows, pl.DataFrame) else rows

    def is_list(self, columns: Sequence[str]) -> bool:
        """Whether this is a text list of bare ids, as opposed to a table that has `columns`."""
        wanted, parts = Wanted(tuple(columns)), self._parts()
        if parts.format is not FORMATS["txt"] or not may_be_list(parts.layout):
            return False
        if not columns:
            return True
        if self.columns:
            return not wanted.are_in(self.columns)
        first = parts.stored[0]
        with first.naming_faults():
            # A pipe can be read only once, so it is taken for the table that was asked for.
            return not is_pipe(first.path) and not has_columns(next(first.texts()).plain, wanted)

    def __str__(self) -> str:
        return few(map(str, self._given), len(self._given)) if self._given[1:] else repr(str(self.path))

    def _parts(self) -> Parts:
        layout = Layout(self.separator, self.sheet, self.header_row, self.columns)
        return Parts(self._given, self.encoding, self.format, layout)

    def refuse_changed(self, stamp: Stamp) -> None:
        if self.stamp() != stamp:
            raise SplitkeepError(f"{self} changed while it was read. Try again when nothing writes to it.")


@contextmanager
def _without_cycle_collection() -> Iterator[None]:
    """Parsed JSON has no cycles, and searching its millions of objects for them takes longer than parsing."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def _identified(by: Sequence[str], kept: Set[str], rows: pl.DataFrame) -> pl.DataFrame:
    if not by:
        return rows
    # A key of JSON may first come in a later block.
    ids = row_ids([as_column(rows[name], name) if name in rows else [None] * rows.height for name in by])
    return pl.DataFrame([ids.alias(ROW_ID), *(column for column in rows if column.name in kept)])


def _checked_paths(given: object) -> tuple[Location, ...]:
    return tuple(map(as_location, given if isinstance(given, list | tuple) and given else [given]))


def _checked_names(columns: object) -> tuple[str, ...]:
    names = tuple(columns) if isinstance(columns, list | tuple) else ()
    are_names = all(isinstance(name, str) and name.strip() for name in names)
    if not names or not are_names or len(set(names)) < len(names):
        raise SplitkeepError(
            Hint(
                "{} is not allowed. Pass a list with a name of its own for each column.",
                FileOption("columns", columns),
            )
        )
    return names


def _can_separate(character: object) -> bool:
    return (
        isinstance(character, str)
        and len(character) == 1
        and character.isascii()
        and character not in '"\r\n\0'
    )
