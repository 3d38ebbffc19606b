"""`diff`: what changed between two manifests."""

from splitkeep._base.inputs import PathLike
from splitkeep._results.diff import Diff, compared
from splitkeep._results.manifest import Manifest, as_manifest


def diff(old: Manifest | PathLike, new: Manifest | PathLike) -> Diff:
    """What `new` adds to `old`, and who moved.

    Args:
        old: The earlier manifest, or its path.
        new: The later manifest, or its path.

    Raises:
        ManifestError: Either is missing, damaged or too new.

    >>> _ = sk.freeze("splits.json", list("abcde"))
    >>> before = sk.read_manifest("splits.json")
    >>> _ = sk.freeze("splits.json", list("abcdef"))
    >>> found = sk.diff(before, "splits.json")
    >>> list(found.added.values()), found.moved
    ([['f']], [])
    """
    return compared(as_manifest(old)._ledger, as_manifest(new)._ledger)
