"""The files of one table, read and written in turn."""

from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import polars as pl

from splitkeep._base.errors import SplitkeepError
from splitkeep._base.hints import FileOption, Hint
from splitkeep._base.remote import Location, Url
from splitkeep._base.threads import on_threads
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

    def blocks(self, wanted: Wanted, kept: Callable[[pl.DataFrame], pl.DataFrame]) -> list[Block]:
        """Several files are read at once, and of each block only what is `kept` stays in memory."""

        def read(part: Stored) -> list[Block]:
            return [block._replace(rows=kept(block.rows)) for block in self._blocks_of(part, wanted)]

        blocks: list[Block] = []
        for part, found in zip(self.stored, on_threads(read, self.stored), strict=True):
            if blocks:
                with part.naming_faults():
                    refuse_other_columns(found[0], blocks[0], self.stored[0])
            blocks += found
        return blocks

    def first_block(self, columns: Sequence[str]) -> Block:
        with closing(self._blocks_of(self.stored[0], Wanted(tuple(columns), in_blocks=True))) as blocks:
            return next(blocks)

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

    def _blocks_of(self, part: Stored, wanted: Wanted) -> Generator[Block, None, None]:
        format = self._format(part)
        with part.naming_faults():
            yield from format.read(part, self.layout, wanted)

    def _format(self, part: Stored) -> Format:
        with part.naming_faults():
            if isinstance(part.path, Path):
                part.path.stat()  # a missing file is the first thing to say
            format = FORMATS[self.format_name or format_of(part, self.layout)]
            if self.layout.columns and format.always_names_columns:
                raise SplitkeepError(Hint("it names its own columns. Leave {} out.", FileOption("columns")))
        return format
