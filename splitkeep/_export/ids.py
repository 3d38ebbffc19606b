"""The ids of the splits: as one table, or as one list a split."""

import io
import os
from pathlib import Path

import polars as pl

from splitkeep._base.errors import SplitkeepError
from splitkeep._base.wording import brief, few
from splitkeep._core.keys import SEPARATOR
from splitkeep._export.files import write_files
from splitkeep._export.formulas import refuse_formulas
from splitkeep._export.members import Members, Sizes
from splitkeep._export.trees import files_of
from splitkeep._input.folders.survey import survey


def export_table(members: Members, path: Path, raw: bool) -> Sizes:
    """The columns are `id` and `split`, or `id_1`, `id_2`, ... for a composite id."""
    table, content = _id_columns(members).with_columns(members.table["split"]), io.BytesIO()
    if path.suffix.lower() == ".parquet":
        table.write_parquet(content)
    elif path.suffix.lower() == ".csv":
        if not raw:
            refuse_formulas(table)
        table.write_csv(content)
    else:
        raise SplitkeepError(f"{brief(str(path))} cannot be a table. End its name in .csv or .parquet.")
    name = os.fsencode(path.name).decode()
    write_files(path.parent, {name: content.getvalue()}, record=name)
    return members.sizes(table["split"])


def export_lists(members: Members, folder: Path, root: Path | None) -> Sizes:
    """Ids or, with a `root`, absolute paths. YOLO finds an image's labels itself, so these are not listed."""
    members.check_plain_ids()
    members.check_file_names()
    listed = members.table if root is None else _examples(files_of(members, root))
    lines, splits = listed["id" if root is None else "path"].cast(pl.String), listed["split"]
    if len(broken := lines.filter(lines.str.contains(r"[\n\r\x0b\x0c\x1c-\x1e\x85\u2028\u2029]|^\s|\s$"))):
        raise SplitkeepError(
            f"A line of a list cannot hold {few(broken, len(broken))}: line ends and outer spaces would be "
            "lost. Export a table instead."
        )
    texts = {name: (lines.filter(splits == name) + "\n").str.join().item() for name in members.names}
    write_files(folder, {f"{name}.txt": text.encode() for name, text in texts.items()}, record="lists")
    return members.sizes(splits)


def _id_columns(members: Members) -> pl.DataFrame:
    if not members.have_composite_ids:
        return members.table.select("id")
    parts = members.table["id"].str.split(SEPARATOR)
    width = parts.list.len().to_numpy().max()
    return pl.DataFrame({f"id_{at + 1}": parts.list.get(at, null_on_oob=True) for at in range(width)})


def _examples(files: pl.DataFrame) -> pl.DataFrame:
    if not files["is_example"].has_nulls():
        return files.filter(files["is_example"].cast(pl.Boolean))
    found = survey(files.select("id", "path"))
    return files.join(found.files.filter(~found.pairing().describes), "id", "semi", maintain_order="left")
