"""The flags that say where each row of an existing split is."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any

from splitkeep._base.errors import SplitkeepError
from splitkeep._cli.file_flags import FileFlags
from splitkeep._cli.flags import flag
from splitkeep._cli.parsing import parse_pairs
from splitkeep._input.files.file import File

_PANEL = "The existing split"


@dataclass(frozen=True)
class GivenFlags:
    split: Annotated[str | None, flag("Names each row's split.", "COLUMN", panel=_PANEL)] = None
    lists: Annotated[
        list[Path] | None,
        flag("A split's ids, one a line. Repeat it for each split.", "NAME=FILE", "--list", panel=_PANEL),
    ] = None
    parts: Annotated[
        list[Path] | None,
        flag(
            "A split's table, in place of DATA. Repeat it for each split.",
            "NAME=FILE",
            "--part",
            panel=_PANEL,
        ),
    ] = None
    list_columns: Annotated[
        list[str] | None, flag("Names the columns of these lists, with the id first.", "NAMES", panel=_PANEL)
    ] = None
    rest: Annotated[str | None, flag("The split of the rows that have none.", "NAME", panel=_PANEL)] = None

    def data(self, data: Path | None, file: FileFlags) -> File | Path | dict[str, File] | None:
        if not self.parts:
            return data and file.open(data)
        if data is not None or self.lists or self.split is not None:
            raise SplitkeepError(
                "--part gives both the rows and their split. Leave out DATA, --split and --list."
            )
        paths = parse_pairs(map(str, self.parts), "--part", "train=train.csv")
        return {name: file.file(Path(path)) for name, path in paths.items()}

    def settings(self, data: Path | None, file: FileFlags) -> dict[str, Any]:
        if self.lists and self.split is not None:
            raise SplitkeepError("--split and --list both say where each row is. Pass one of them.")
        if not self.lists and not self.parts and data is None:
            raise SplitkeepError(
                "Pass the data, each split's table (--part train=train.csv), or its ids (--list "
                "train=train.txt)."
            )
        paths = parse_pairs(map(str, self.lists or []), "--list", "train=train.txt")
        # Beside DATA, the other file flags describe that, and only the encoding is shared.
        for_lists = file if data is None else FileFlags(encoding=file.encoding)
        for_lists = replace(for_lists, columns=self.list_columns or for_lists.columns)
        lists = {name: for_lists.file(Path(path)) for name, path in paths.items()}
        return {"split": lists or self.split, "rest": self.rest}
