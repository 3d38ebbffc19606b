"""A lock file for data splits."""

from pkgutil import extend_path

from splitkeep._api.adopting import adopt
from splitkeep._api.auditing import Audit, Leak, audit
from splitkeep._api.comparing import Diff, Move, diff
from splitkeep._api.forgetting import forget
from splitkeep._api.freezing import freeze
from splitkeep._api.loading import Check, check, load
from splitkeep._api.merging import merge
from splitkeep._api.splitting import split
from splitkeep._cross_validation import CrossValidator
from splitkeep._errors import LeakError, ManifestError, SplitkeepError, UnknownSplitError
from splitkeep._identity import content_ids
from splitkeep._manifest import Manifest, read_manifest
from splitkeep._ratios import folds
from splitkeep._rule import Rule
from splitkeep._sources.files import File
from splitkeep._sources.folders import scan
from splitkeep._split import Split
from splitkeep._splits import Splits
from splitkeep._summary import Summary

# Python started in the checkout finds this folder first, and only the installed one has `adapters`.
__path__ = extend_path(__path__, __name__)
__version__ = "0.1.0"

__all__ = [
    "Audit",
    "Check",
    "CrossValidator",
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
    "audit",
    "check",
    "content_ids",
    "diff",
    "folds",
    "forget",
    "freeze",
    "load",
    "merge",
    "read_manifest",
    "scan",
    "split",
]
