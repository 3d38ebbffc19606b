"""A file as data, with the options that settle what it leaves open."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import KW_ONLY, dataclass
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from splitkeep._base.errors import SplitkeepError
from splitkeep._base.hints import FileOption, Hint
from splitkeep._base.inputs import PathLike
from splitkeep._base.paths import as_path
from splitkeep._base.wording import brief
from splitkeep._input.files.asked import Layout, Wanted
from splitkeep._input.files.formats import FORMATS, format_of
from splitkeep._input.files.lists import may_be_list
from splitkeep._input.files.separators import has_columns
from splitkeep._input.files.stored import Stored


@dataclass(frozen=True)
class File:
    """A file of rows, with the options that settle what the file itself leaves open.

    A plain path does wherever a `File` does, until an error message asks for one of these.

    Args:
        path: A CSV, TSV, JSON Lines, Parquet or Excel file, a text list, or a folder of Parquet parts.
        columns: A name for each column of a file that has no header.
        encoding: The encoding of a text file that has no byte-order mark. The default is UTF-8.
        separator: The character between cells, where `" "` is any white space. By default, the one under
            which the named columns appear.
        sheet: A worksheet's name. By default, the one that has the named columns.
        header_row: The header's line or row, counted from 1. By default, the first with the named columns.
            With `columns`, those names replace it.
        format: `csv`, `tsv`, `txt`, `jsonl`, `parquet` or `xlsx`. By default, what the suffix says.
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
            path: PathLike,
            *,
            columns: Sequence[str] | None = None,
            encoding: str | None = None,
            separator: str | None = None,
            sheet: str | None = None,
            header_row: int | None = None,
            format: str | None = None,
            texts: Sequence[str] = (),
        ) -> None: ...

    path: Path
    _: KW_ONLY
    columns: tuple[str, ...] | None = None
    encoding: str | None = None
    separator: str | None = None
    sheet: str | None = None
    header_row: int | None = None
    format: str | None = None
    texts: Sequence[str] = ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "path", as_path(self.path))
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

    def read(self, columns: Sequence[str], optional: Sequence[str] = ()) -> pl.DataFrame | pl.Series:
        """The named columns, and those of `optional` that exist, each named as it was asked for.

        With no `columns`, a text list gives its lines as a Series, and any other file all of its columns.
        """
        with self._naming_faults():
            format = FORMATS[self._format()]
            if self.columns and format.always_names_columns:
                raise SplitkeepError(Hint("it names its own columns. Leave {} out.", FileOption("columns")))
            rows = format.read(self._stored, self._layout, Wanted(tuple(columns), tuple(optional)))
        if isinstance(rows, pl.Series) or not self.texts:
            return rows
        return rows.cast({name: pl.Binary for name in self.texts if name in rows.columns})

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
        wanted = Wanted(tuple(columns))
        with self._naming_faults():
            if self._format() != "txt" or not may_be_list(self._layout):
                return False
            if not columns:
                return True
            if self.columns:
                return not wanted.are_in(self.columns)
            # A pipe can be read only once, so it is taken for the table that was asked for.
            return self.path.is_file() and not has_columns(self._stored.read_text(), wanted)

    def __str__(self) -> str:
        return repr(str(self.path))

    @property
    def _stored(self) -> Stored:
        return Stored(self.path, self.encoding)

    @property
    def _layout(self) -> Layout:
        return Layout(self.separator, self.sheet, self.header_row, self.columns)

    def _format(self) -> str:
        self.path.stat()  # a missing file is the first thing to say
        return self.format or format_of(self.path, self._layout)

    @contextmanager
    def _naming_faults(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise SplitkeepError(f"Cannot read {self}: {error.strerror or error}. Check the path.") from error
        except SplitkeepError as error:
            raise SplitkeepError(f"Cannot read {self}:", *error.parts) from error.__cause__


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
