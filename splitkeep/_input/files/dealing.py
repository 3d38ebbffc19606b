"""Handing each row of a file to the stream of its split."""

import codecs
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import BinaryIO, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from splitkeep._base.errors import SplitkeepError
from splitkeep._base.wording import brief, counted
from splitkeep._input.files.asked import Layout, Wanted
from splitkeep._input.files.stored import Stored

LINE_END = r"(?:\r\n|\n|\r|\z)"


@dataclass
class Dealer:
    codes: NDArray[np.integer]
    """For each row, its place among `streams`, or a negative number."""
    streams: Sequence[BinaryIO]
    dealt: int = 0

    def next_codes(self, rows: int) -> NDArray[np.integer]:
        self.dealt += rows
        if self.dealt > len(self.codes):
            raise self._changed("more")
        return self.codes[self.dealt - rows : self.dealt]

    def refuse_rest(self) -> None:
        if self.dealt < len(self.codes):
            raise self._changed(f"{self.dealt:,}")

    def _changed(self, found: str) -> SplitkeepError:
        return SplitkeepError(
            f"The data changed while it was read: it had {counted(len(self.codes), 'row')}, and now has "
            f"{found}. Try again when nothing writes to it."
        )


class Records(NamedTuple):
    """Some rows of a text file, as they are written, and the header that goes above them."""

    rows: pl.Series
    header: str = ""
    shape: object = None
    """What parts must share for their rows to fit under one header."""


def written_lines(written: str) -> pl.Series:
    """Each with its end."""
    if "\r" in written and written.count("\r") != written.count("\r\n"):
        return matches(written, rf"[^\r\n]*{LINE_END}")
    return _not_empty(pl.Series([written]).str.split("\n", inclusive=True))


def matches(text: str, pattern: str) -> pl.Series:
    return _not_empty(pl.Series([text]).str.extract_all(pattern))


def _not_empty(pieces: pl.Series) -> pl.Series:
    texts: pl.Series = pieces.item()
    return texts.filter(texts != "")


def copy_records(
    records_of: Callable[[Stored, Layout, Wanted], Iterator[Records]],
    parts: Sequence[Stored],
    layout: Layout,
    wanted: Wanted,
    dealer: Dealer,
) -> None:
    """Writes the first part's header and then the records, in that part's encoding."""
    encoder = codecs.getincrementalencoder(parts[0].encoding_of(parts[0].start(4)))
    encoders = [encoder() for _ in dealer.streams]
    first = None
    for records in _checked_records(records_of, parts, layout, wanted):
        header = _ended(records.header) if first is None else ""
        first = first or records
        codes = dealer.next_codes(len(records.rows))
        for code, stream in enumerate(dealer.streams):
            text = _ended(records.rows.filter(codes == code).str.join("").item())
            stream.write(encoders[code].encode(header + text))


def _checked_records(
    records_of: Callable[[Stored, Layout, Wanted], Iterator[Records]],
    parts: Sequence[Stored],
    layout: Layout,
    wanted: Wanted,
) -> Iterator[Records]:
    first = None
    for part in parts:
        with part.naming_faults():
            for records in records_of(part, layout, wanted):
                first = first or records
                if records.shape != first.shape:
                    raise SplitkeepError(
                        f"its rows, under {brief(records.header.strip())}, do not fit under the header of "
                        f"{parts[0]}, {brief(first.header.strip())}. Give all the files one separator and "
                        "one order of columns."
                    )
                yield records


def _ended(text: str) -> str:
    """A file's last line may lack its end."""
    if not text or text.endswith(("\n", "\r")):
        return text
    return text + ("\r\n" if "\r\n" in text else "\n")
