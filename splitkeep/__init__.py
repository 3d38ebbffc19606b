"""A lock file for data splits."""

from pkgutil import extend_path

from splitkeep._api.adopt import adopt
from splitkeep._api.audit import audit
from splitkeep._api.check import check
from splitkeep._api.diff import diff
from splitkeep._api.export import export
from splitkeep._api.forget import forget
from splitkeep._api.freeze import freeze
from splitkeep._api.load import load
from splitkeep._api.merge import merge
from splitkeep._api.read_manifest import read_manifest
from splitkeep._api.split import split
from splitkeep._base.errors import LeakError, ManifestError, SplitkeepError, UnknownSplitError
from splitkeep._base.inputs import ColumnSpec
from splitkeep._core.any_of import any_of
from splitkeep._core.ratios import folds
from splitkeep._core.rule import Rule
from splitkeep._input.contents import content_ids
from splitkeep._input.files.file import File
from splitkeep._input.folders.folder import scan
from splitkeep._input.opening import Data
from splitkeep._results.audit import Audit, Leak
from splitkeep._results.check import Check
from splitkeep._results.cross_validation import CrossValidator
from splitkeep._results.diff import Diff, Move
from splitkeep._results.manifest import Manifest
from splitkeep._results.split import Split
from splitkeep._results.splits import Splits
from splitkeep._results.summary import Summary

# Python started in the checkout finds this folder first, and only the installed one has `adapters`.
__path__ = extend_path(__path__, __name__)
__version__ = "0.1.0"

__all__ = [
    "Audit",
    "Check",
    "ColumnSpec",
    "CrossValidator",
    "Data",
    "Diff",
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
