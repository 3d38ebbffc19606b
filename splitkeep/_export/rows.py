"""Whole rows, one file a split. They go to drafts first, so a fault half way changes nothing."""

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import polars as pl

from splitkeep._base.foreign.taking import take_from
from splitkeep._base.foreign.writing import writer_for
from splitkeep._export.entries import Draft
from splitkeep._export.files import drafts_for, write_files
from splitkeep._export.formulas import refuse_formulas
from splitkeep._export.members import Members, Sizes
from splitkeep._export.placement import refuse_among_parts
from splitkeep._input.files.file import File
from splitkeep._input.files.parts import Stamp


def export_file_rows(members: Members, folder: Path, file: File, stamp: Stamp, raw: bool) -> Sizes:
    """`stamp` was taken before the members were read."""
    names, origin = _file_names(members, file.rows_suffix()), members.rows.origin
    refuse_among_parts((folder / name for name in names), file)
    sources = [os.fsencode(path).decode() for path in file.paths if isinstance(path, Path)]
    with _drafting(folder, names, sources) as streams:
        columns = [*origin.id_columns, *sorted(origin.other_columns)]
        file.write_rows(members.codes, streams, columns=columns, stamp=stamp)
        # A workbook knows its texts from its formulas, and the CSV files made from it do not.
        if not raw and file.found_format().written_as == ".csv":
            for stream in streams:
                stream.seek(0)
                refuse_formulas(pl.read_csv(stream.read(), has_header=False, infer_schema=False))
    return _sizes(members)


def export_memory_rows(members: Members, folder: Path, data: Any) -> Sizes:
    writer = writer_for(data)
    with _drafting(folder, _file_names(members, writer.suffix)) as streams:
        for code, stream in enumerate(streams):
            writer.write(take_from(writer.data, np.flatnonzero(members.codes == code)), stream)
    return _sizes(members)


def _file_names(members: Members, suffix: str) -> list[str]:
    members.check_file_names()
    return [name + suffix for name in members.names]


@contextmanager
def _drafting(folder: Path, names: list[str], sources: Sequence[str] = ()) -> Iterator[list[BinaryIO]]:
    """A stream for each name. They take their places once the block ends without an error."""
    with drafts_for(folder) as scratch:
        drafts = {name: Draft(scratch / str(number)) for number, name in enumerate(names)}
        with ExitStack() as streams:
            yield [streams.enter_context(draft.path.open("x+b")) for draft in drafts.values()]
        write_files(folder, drafts, record="rows", sources=sources)


def _sizes(members: Members) -> Sizes:
    return {name: int(np.count_nonzero(members.codes == code)) for code, name in enumerate(members.names)}
