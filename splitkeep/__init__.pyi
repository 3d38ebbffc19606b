from ._api.adopt import adopt
from ._api.audit import audit
from ._api.check import check
from ._api.diff import diff
from ._api.export import export
from ._api.forget import forget
from ._api.freeze import freeze
from ._api.load import load
from ._api.merge import merge
from ._api.read_manifest import read_manifest
from ._api.split import split
from ._base.errors import LeakError, ManifestError, SplitkeepError, UnknownSplitError
from ._base.inputs import ColumnSpec
from ._core.any_of import any_of
from ._core.ratios import folds
from ._core.rule import Rule
from ._export.result import Export
from ._input.contents import content_ids
from ._input.files.file import File
from ._input.folders.folder import scan
from ._input.opening import Data
from ._results.audit import Audit, Leak
from ._results.check import Check
from ._results.cross_validation import CrossValidator
from ._results.diff import Diff, Move
from ._results.manifest import Manifest
from ._results.split import Split
from ._results.splits import Splits
from ._results.summary import Summary

__version__: str
__all__ = [
    "Audit",
    "Check",
    "ColumnSpec",
    "CrossValidator",
    "Data",
    "Diff",
    "Export",
    "File",
    "Leak",
    "LeakError",
    "Manifest",
    "ManifestError",
    "Move",
    "Rule",
    "Split",
    "SplitkeepError",
    "Splits",
    "Summary",
    "UnknownSplitError",
    "adopt",
    "any_of",
    "audit",
    "check",
    "content_ids",
    "diff",
    "export",
    "folds",
    "forget",
    "freeze",
    "load",
    "merge",
    "read_manifest",
    "scan",
    "split",
]
