"""A column of images, texts or vectors, as the fingerprints that the search for near-duplicates needs."""

from splitkeep._input.fingerprints.recognising import fingerprint

__all__ = ["fingerprint"]
