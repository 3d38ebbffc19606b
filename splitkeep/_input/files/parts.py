"""The files of one table, read and written in turn."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from splitkeep._base.errors import SplitkeepError
from splitkeep._base.hints import FileOption, Hint
from splitkeep._base.remote import Location, Url
from splitkeep._input.files import places
from splitkeep._input.files.asked import Layout, Wanted
from splitkeep._input.files.blocks import Block, refuse_other_columns
from splitkeep._input.files.buckets import objects_of
from splitkeep._input.files.dealing import Dealer
from splitkeep._input.files.formats import FORMATS, Format, format_of
from splitkeep._input.files.parquet import parts_of
from splitkeep._input.files.sets import files_of, refuse_repeats
from splitkeep._input.files.stored import Stored

Stamp = tuple[object, ...]


@dataclass(frozen=True)
class Parts:
    """It lists the files once, so each reading takes a new one."""

    given: Sequence[Location]
    encoding: str | None
    format_name: str | None
    layout: Layout

    @cached_property
    def stored(self) -> list[Stored]:
        """Among several, a file with no bytes is skipped: Spark writes one for each empty partition."""
        parts = []
        for place in self.given:
            with Stored(place).naming_faults():
                if isinstance(place, Url):
                    parts += objects_of(place, self.encoding)
                else:
                    parts += [Stored(file, self.encoding) for file in files_of(place)]
        if len(parts) == 1:
            return parts
        refuse_repeats([part.path for part in parts])
        return [part for part in parts if not part.is_empty()] or parts

    @property
    def paths(self) -> list[Location]:
        """With each part of a Parquet folder."""
        paths: list[Location] = []
        for part in self.stored:
            if isinstance(part.path, Path) and part.path.is_dir():
                paths += [file for _, file in parts_of(part.path)]
            else:
                paths.append(part.path)
        return paths

    @cached_property
    def format(self) -> Format:
        """That of the first."""
        return self._format(self.stored[0])

    def blocks(self, wanted: Wanted) -> Generator[Block, None, None]:
        first = None
        for part in self.stored:
            format = self._format(part)
            with part.naming_faults():
                for number, block in enumerate(format.read(part, self.layout, wanted)):
                    if first is None:
                        first = block._replace(rows=block.rows.clear())
                    elif number == 0:
                        refuse_other_columns(block, first, self.stored[0])
                    yield block

    def write(self, wanted: Wanted, dealer: Dealer) -> None:
        first = self.stored[0]
        if any(map(places.is_pipe, self.paths)):
            raise SplitkeepError(
                f"{first} is a pipe, and its rows must be read twice. Save it as a file first."
            )
        if other := next((part for part in self.stored if self._format(part) is not self.format), None):
            raise SplitkeepError(
                f"The rows of {first} and {other} cannot go in one file. Give them one format."
            )
        self.format.write(self.stored, self.layout, wanted, dealer)
        dealer.refuse_rest()

    def stamp(self) -> Stamp:
        with self.stored[0].naming_faults():
            return tuple((path, places.version(path)) for path in self.paths)

    def _format(self, part: Stored) -> Format:
        with part.naming_faults():
            if isinstance(part.path, Path):
                part.path.stat()  # a missing file is the first thing to say
            format = FORMATS[self.format_name or format_of(part, self.layout)]
            if self.layout.columns and format.always_names_columns:
                raise SplitkeepError(Hint("it names its own columns. Leave {} out.", FileOption("columns")))
        return format
