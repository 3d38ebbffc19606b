"""Checks that data has the rows that were split, in the same order. Otherwise positions would leak."""

from splitkeep._results.matching.aligned import check_aligned

__all__ = ["check_aligned"]
