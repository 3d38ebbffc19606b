"""What `show` and `export` work on."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

import splitkeep as sk
from splitkeep._api.export import manifest_as_of
from splitkeep._cli.file_flags import FileFlags
from splitkeep._cli.flags import DEFAULT_MANIFEST, argument, flag


@dataclass(frozen=True)
class Subject:
    """A manifest alone, or its splits on today's data."""

    path: Annotated[
        Path | None, argument("The manifest. Or the data, to use only its rows.", "MANIFEST|DATA")
    ] = None
    manifest: Annotated[
        Path | None, flag(f"The manifest. By default, {DEFAULT_MANIFEST}.", "FILE", "--manifest", "-m")
    ] = None
    revision: Annotated[int | None, flag("The splits as they were at this revision.", "N")] = None
    unknown: Annotated[
        Literal["error", "exclude"], flag("With exclude, rows that are not pinned are left out.")
    ] = "error"

    @property
    def data(self) -> Path | None:
        is_manifest = not self.manifest and self.path and self.path.suffix.lower() in (".json", ".parquet")
        return None if is_manifest else self.path

    @property
    def manifest_file(self) -> Path:
        return self.manifest or (self.path if self.data is None else None) or DEFAULT_MANIFEST

    def read(self, settings: dict[str, Any], file: FileFlags) -> sk.Manifest | sk.Splits:
        if self.data is None:
            return manifest_as_of(self.manifest_file, self.revision)
        data = file.open(self.data)
        return sk.load(self.manifest_file, data, revision=self.revision, unknown=self.unknown, **settings)
