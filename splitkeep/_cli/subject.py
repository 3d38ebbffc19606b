"""What `show` and `export` work on."""

import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

import polars as pl

import splitkeep as sk
from splitkeep._base.paths import is_url
from splitkeep._cli.file_flags import FileFlags
from splitkeep._cli.flags import DEFAULT_MANIFEST, argument, flag
from splitkeep._cli.parsing import parse_count
from splitkeep._input.files.sets import is_glob
from splitkeep._manifest.revisions import at_revision, is_digest

_START_BYTES = 4096
_MANIFEST_START = re.compile(rb'"format"\s*:\s*[0-9]|<<<<<<<')


@dataclass(frozen=True)
class Subject:
    """A manifest alone, or its splits on today's data."""

    path: Annotated[
        Path | None, argument("The manifest. Or the data, to use only its rows.", "MANIFEST|DATA")
    ] = None
    manifest: Annotated[
        Path | None, flag(f"The manifest. By default, {DEFAULT_MANIFEST}.", "FILE", "--manifest", "-m")
    ] = None
    revision: Annotated[str | None, flag("The splits as they were at this revision or digest.", "N")] = None
    unknown: Annotated[
        Literal["error", "exclude"], flag("With exclude, rows that are not pinned are left out.")
    ] = "error"

    @property
    def data(self) -> Path | None:
        is_manifest = not self.manifest and self.path and _may_be_manifest(self.path)
        return None if is_manifest else self.path

    @property
    def manifest_file(self) -> Path:
        return self.manifest or (self.path if self.data is None else None) or DEFAULT_MANIFEST

    @property
    def chosen_revision(self) -> int | str | None:
        is_number = self.revision is not None and not is_digest(self.revision)
        return parse_count(str(self.revision), "revision") if is_number else self.revision

    def read(self, settings: dict[str, Any], file: FileFlags) -> sk.Manifest | sk.Splits:
        if self.data is None:
            return sk.Manifest(
                at_revision(sk.read_manifest(self.manifest_file)._ledger, self.chosen_revision)
            )
        data = file.open(self.data)
        return sk.load(
            self.manifest_file, data, revision=self.chosen_revision, unknown=self.unknown, **settings
        )


def _may_be_manifest(path: Path) -> bool:
    """Tables have these suffixes too. With no manifest beside it, a file must be one, however it looks."""
    suffix = path.suffix.lower()
    if suffix not in (".json", ".parquet"):
        return False
    if not DEFAULT_MANIFEST.exists() or is_url(path) or path.resolve() == DEFAULT_MANIFEST.resolve():
        return True
    with suppress(OSError, pl.exceptions.PolarsError), path.open("rb") as file:
        if suffix == ".parquet":
            return "splitkeep" in pl.read_parquet_metadata(file)
        return _MANIFEST_START.search(file.read(_START_BYTES)) is not None
    return not is_glob(path) and not path.is_dir()
