"""Near-duplicates: one search, over the fingerprints of images, texts or vectors.

Whatever decides a link is computed on whole numbers, or one element at a time, so every CPU finds the same.
"""

from splitkeep._core.near.cutting import Cut, cut_down
from splitkeep._core.near.linking import near_pairs
from splitkeep._core.near.pairs import Pairs
from splitkeep._core.near.prints import Prints

__all__ = ["Cut", "Pairs", "Prints", "cut_down", "near_pairs"]
