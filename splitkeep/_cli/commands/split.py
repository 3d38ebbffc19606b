"""`splitkeep split`."""

from dataclasses import asdict
from typing import Annotated, Any

import splitkeep as sk
from splitkeep._cli.command import Report
from splitkeep._cli.commands.export import Forms, Manner
from splitkeep._cli.file_flags import FileFlags
from splitkeep._cli.flags import DataPath, flag
from splitkeep._cli.parsing import parse_sizes
from splitkeep._cli.setting_flags import SettingFlags
from splitkeep._export.job import Job, one_form
from splitkeep._input.arguments import read_arguments, source_for
from splitkeep._input.opening import open_data


def split(
    data: DataPath,
    *,
    last: Annotated[
        str | None, flag("With --time, holds out the latest rows, as in val=1,test=1.", "COUNTS")
    ] = None,
    per: Annotated[str | None, flag("Each value of this column gives its own --last rows.", "COLUMN")] = None,
    forms: Forms,
    manner: Manner,
    settings: Annotated[dict[str, Any], SettingFlags(sk.split)],
    file: FileFlags,
) -> Report:
    """It prints the sizes, and writes the splits in any form that `export` has."""
    counts = None if last is None else parse_sizes(last, "last")
    summaries = []

    def splitting(rows: sk.Data) -> sk.Splits:
        splits = sk.split(rows, last=counts, per=per, **settings)
        summaries.append(splits.summary())
        return splits

    if forms == Forms() and manner == Manner():
        splitting(file.open(data))
        return Report(summaries[0], summaries[0].to_dict())
    job, given = Job(*one_form(asdict(forms)), **asdict(manner)), file.open(data)
    source = open_data(given)
    done = job.of_data(given, source_for(source, read_arguments(source, settings, per=per)), splitting)
    return Report(f"{summaries[0]}\n\n{done}", summaries[0].to_dict())
