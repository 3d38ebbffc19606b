"""The manifest: its content, its two encodings, and safe reading and writing."""

from splitkeep._manifest.ledger import Ledger
from splitkeep._manifest.manifest import Manifest, as_manifest, read_manifest
from splitkeep._manifest.store import PathLike, as_path, load_ledger, update

__all__ = [
    "Ledger",
    "Manifest",
    "PathLike",
    "as_manifest",
    "as_path",
    "load_ledger",
    "read_manifest",
    "update",
]
