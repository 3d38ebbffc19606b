"""A call's column of images, texts or vectors. It is fingerprinted only if near rows are asked for."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from splitkeep._base.arrays import Codes, Mask
from splitkeep._base.errors import SplitkeepError
from splitkeep._base.hints import Hint, Option
from splitkeep._base.wording import SHOWN
from splitkeep._core.near.cutting import Cut, cut_down
from splitkeep._core.near.linking import near_pairs
from splitkeep._core.near.pairs import Pairs
from splitkeep._core.near.prints import Prints


@dataclass(frozen=True, eq=False)
class Found:
    pairs: Pairs
    """Those that link, once long chains are cut down."""
    uncut: Pairs
    """A cut keeps units small. It makes no pair less of a leak in a split that someone else made."""
    uncompared: tuple[str, ...]
    cuts: tuple[str, ...]
    kind: str

    @property
    def notes(self) -> tuple[str, ...]:
        """For the summary: what could not be compared, and what was cut down."""
        return self.uncompared + self.cuts


@dataclass(frozen=True, eq=False)
class Nearness:
    values: Any
    """The column, with paths as they can be opened from `base`. A report shows it."""
    base: Path | None
    fingerprint: Callable[[], Prints]
    similarity: float | None

    def search(self, new: Mask | None = None, sides: Codes | None = None) -> Found:
        """With `new`, only the pairs that have a new row. With `sides`, also all that cross splits."""
        prints = self.fingerprint()
        if (similarity := self.similarity or prints.default_similarity) is None:
            raise SplitkeepError(
                Hint("{} holds vectors, and how close two must be depends on their model.", Option("near")),
                Hint("Pass the lowest cosine that makes a copy, as in {}.", Option("similarity", 0.95)),
            )
        uncut = near_pairs(prints, similarity, new=new, sides=sides)
        pairs, cuts = cut_down(uncut, len(prints), similarity)
        return Found(pairs, uncut, tuple(_uncompared(prints)), tuple(_cuts(cuts)), prints.kind)


def _uncompared(prints: Prints) -> Iterator[str]:
    uncompared = {
        "cannot be read": prints.unreadable,
        "are blank": prints.blank,
        "have hardly a word of their own": prints.commonplace,
    }
    for why, count in uncompared.items():
        if count:
            yield f"{count:,} of the {prints.kind} {why}, so their near-duplicates are not found."


def _cuts(cuts: list[Cut]) -> Iterator[str]:
    for cut in cuts[:SHOWN]:
        yield (
            f"A chain of {len(cut.rows):,} near rows was cut at a similarity of {cut.similarity:g}, into "
            f"parts of at most {cut.largest:,}."
        )
    if len(cuts) > SHOWN:
        yield f"So were {len(cuts) - SHOWN:,} more chains."
