"""Draws whole units from a split: into parts, or into a sample."""

import numpy as np

from splitkeep._base.arrays import Codes, Hashes, Mask
from splitkeep._base.errors import SplitkeepError
from splitkeep._base.hashing import Salt, checked_salt
from splitkeep._base.hints import Call, Hint, Option
from splitkeep._core.pins import NEW
from splitkeep._core.rule import Rule
from splitkeep._core.stateless import refuse_selected
from splitkeep._results.ties import Lineage, Ties


def parts(lineage: Lineage, members: Mask, rule: Rule) -> Codes:
    """Each member's part, and NEW for the other rows."""
    ties = lineage.ties
    _refuse_unsafe(ties)
    salt = f"{rule.salt}\npart {lineage.times_split}"  # no salt that a user passes has a line break
    if ties.link_rows:
        units = ties.units(members)
        by_row = rule._codes(ties.draws(units, members, salt))
        by_unit = np.full(units.numbers.max() + 1, NEW, np.int8)
        by_unit[units.numbers[members]] = by_row
        by_unit = by_unit[by_unit != NEW]
    else:
        by_row = by_unit = rule._codes(ties.own_draws(members, salt))
    refuse_selected(rule, by_unit)
    _refuse_empty(rule, by_unit)
    codes = np.full(len(members), NEW, np.int8)
    codes[members] = by_row
    return codes


def sample_draws(lineage: Lineage, members: Mask, salt: Salt) -> Hashes:
    """A draw for each member. A sample takes the lowest."""
    ties = lineage.ties
    salt = str(checked_salt(salt)) + "/sample" + "\nagain" * lineage.times_sampled
    if ties.near is not None:
        return ties.draws(ties.units(members), members, salt)
    # Samples of exact links are a stored result, which never changes.
    rows = ties.rows
    return rows.unit_draws(rows.units(), members, salt) if rows.links else rows.ids.take(members).draws(salt)


def cutoff_for_share(share: float) -> np.uint64:
    """The highest draw in a sample of this share."""
    return np.uint64(max(int(share * 2**64) - 1, 0))


def cutoff_for_count(draws: Hashes, count: int) -> np.uint64:
    """The highest draw in the sample that is nearest to `count` rows, and has some."""
    last: np.uint64 = np.partition(draws, count - 1)[count - 1]
    without_last, with_last = np.count_nonzero(draws < last), np.count_nonzero(draws <= last)
    is_nearer_without = without_last > 0 and count - without_last < with_last - count
    return last - np.uint64(1) if is_nearer_without else last


def _refuse_unsafe(ties: Ties) -> None:
    if ties.in_time_order is not None:
        raise SplitkeepError(
            "These rows were split by time, and parts drawn at random would train on the future.",
            Hint(
                "Name every period in the call that cuts by {}, as in {}. For random rows, use sample.",
                Option("time"),
                Option("ratios", {"train": 0.7, "val": 0.15, "test": 0.15}),
            ),
        )
    for setting in ties.unread:
        raise SplitkeepError(
            Hint(
                "The manifest keeps rows together by {}, which this data lacks, so parts could leak.",
                Option(setting),
            ),
            Hint("Give {} the data that was frozen, or pass it those values again.", Call("load")),
        )


def _refuse_empty(rule: Rule, by_unit: Codes) -> None:
    for code, name in enumerate(rule.names):
        if rule.ratios[name] and not (by_unit == code).any():
            raise SplitkeepError(
                f"{name!r} comes out empty: none of the {len(by_unit):,} units is drawn for it.",
                Hint("Ask for fewer or more even parts, or pass another {}.", Option("salt")),
            )
