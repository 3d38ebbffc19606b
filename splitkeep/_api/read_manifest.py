"""`read_manifest`: the pins, without the data."""

from splitkeep._base.inputs import PathLike
from splitkeep._results.manifest import Manifest, as_manifest


def read_manifest(path: PathLike) -> Manifest:
    """Reads and validates a manifest file.

    Args:
        path: The manifest, in either encoding.

    Raises:
        ManifestError: It is missing, damaged or too new.

    >>> _ = sk.freeze("splits.json", list("abcde"), metadata={"source": "letters"})
    >>> sk.read_manifest("splits.json").metadata
    {'source': 'letters'}
    """
    return as_manifest(path)
