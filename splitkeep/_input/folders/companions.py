"""The keys that keep companions in one split, by the stored rules, those found today, or a pattern."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import polars as pl

from splitkeep._base.arrays import Codes, Mask, Positions
from splitkeep._core.keys import Keys
from splitkeep._core.known_files import KnownFiles
from splitkeep._core.pins import NEW
from splitkeep._input.folders.copies import Copies
from splitkeep._input.folders.names import with_names
from splitkeep._input.folders.pairing import Pairing, Pairs, same_key, units_of
from splitkeep._input.folders.rules import PairRule, Relation
from splitkeep._input.purpose import Purpose

_SAMPLED_NAMESAKES = 64
_MOST_CROSSED = 0.2
"""The share of namesakes that may have a copy under another number. Below it, their chains stay short."""
_WHOLE_BATCH = 0.9


@dataclass(frozen=True, eq=False)
class Links:
    keys: pl.Series | None
    """Each file's key, or null. None if no file needs one."""
    stored: list[PairRule]
    """The rules for the manifest to keep."""
    torn: int = 0
    """The sets of companions that the manifest has parted already, and which are left so."""


class Companions:
    """Today's files, and after them those that the manifest knows and are absent, which may return."""

    def __init__(
        self,
        today: pl.DataFrame,
        rules: Iterable[PairRule],
        known: KnownFiles | None,
        may_be_near: bool,
        similarity: float | None,
    ) -> None:
        self._today, self._known = today, known
        files = today.select("id", "name", "extension", "stem", "is_annotation")
        if known is not None:
            absent = known.records.select(pl.col("id").cast(pl.String)).unique().join(today, "id", how="anti")
            absent = with_names(absent.sort("id")).with_columns(is_annotation=False)
            files = pl.concat([files, absent.select(files.columns)])
        self.pairing = Pairing(files, files["is_annotation"].to_numpy(), rules)
        self._is_today = np.arange(len(files)) < len(today)
        self._copies = Copies(today, ~self.pairing.describes[: len(today)], may_be_near, similarity)

    def units(self, rules: Iterable[PairRule]) -> Positions:
        return units_of(len(self._is_today), (self.pairing.pairs[rule] for rule in rules))

    def adds_links(self, rules: list[PairRule], stored: list[PairRule], groups: list[pl.Series]) -> bool:
        """Whether the rules join any files that stems, groups and the stored rules leave apart."""
        linked = [same_key(keys) for keys in (self.pairing.files["stem"], *groups)]
        units = units_of(len(self._is_today), linked + [self.pairing.pairs[rule] for rule in stored])
        return any((units[pairs.examples] != units[pairs.companions]).any() for pairs in self._pairs(rules))

    def chains(self, rule: PairRule, groups: list[pl.Series]) -> bool:
        """Whether the rule joins examples of different groups."""
        pairs = self.pairing.pairs[rule]
        examples, companions = (
            rows[self._is_today[pairs.examples] & self._is_today[pairs.companions]] for rows in pairs
        )
        differ = ((keys.gather(examples) != keys.gather(companions)).any() for keys in groups)
        return rule.kind is not Relation.ANNOTATION and any(differ)

    def matches_by_chance(self, rule: PairRule) -> bool:
        """Whether namesakes are only numbered alike: a batch that counts from 0 again, or shuffled copies."""
        if rule.kind is not Relation.NAMESAKE:
            return False
        examples, companions = self.pairing.pairs[rule]
        sides = [side["row"].to_numpy() for side in self.pairing.sides(rule.example, rule.companion)]
        if self._known is not None and len(examples) < _WHOLE_BATCH * max(map(len, sides)):
            return True
        today = np.flatnonzero(self._is_today[examples] & self._is_today[companions])
        sample = today[:: len(today) // _SAMPLED_NAMESAKES + 1]
        examples, companions = examples[sample], companions[sample]
        units = self._copies.units(np.isin(np.arange(len(self._today)), [examples, companions]))
        of_examples, of_companions = (units[rows[self._is_today[rows]]] for rows in sides)
        is_copied = np.isin(units[companions], of_examples) | np.isin(units[examples], of_companions)
        crossed = np.count_nonzero(is_copied & (units[examples] != units[companions]))
        return bool(crossed > _MOST_CROSSED * len(sample))

    def links(self, stored: list[PairRule], found: list[PairRule], purpose: Purpose) -> Links:
        """A rule that a manifest lacks must not stop it from loading and growing, but `check` applies it."""
        if purpose is Purpose.CREATE:
            return Links(self._keys(self.units(found), found), found)
        if purpose in (Purpose.CHECK, Purpose.AMEND):
            stored, found = stored + _firm(found), [rule for rule in found if rule.kind is Relation.NAMESAKE]
        splits, is_new = self._splits()
        units = self.units(stored + _firm(found))
        is_torn = _torn(units, splits)
        torn = len(np.unique(units[is_torn & ~_torn(self.units(stored), splits)]))
        grows = not purpose.only_looks_up and is_new.any()  # a call that adds no file writes nothing
        if grows and not torn:
            stored = stored + [rule for rule in found if not _torn(self.units([rule]), splits).any()]
        # Namesakes may be strangers, so their link yields where the manifest or a copy has them apart.
        if grows and stored != _firm(stored):
            splits = self._with_copies(splits, is_new)
        linked = self.units(stored)
        keys = self._keys(np.where(_torn(linked, splits), self.units(_firm(stored)), linked), stored)
        if grows and torn:
            is_mendable = (np.isin(units, units[is_new]) & ~is_torn)[self._is_today]
            keys = pl.select(
                pl.when(pl.Series(is_mendable)).then(self._leads(units)).otherwise(keys)
            ).to_series()
        return Links(keys, stored, torn)

    def _pairs(self, rules: Iterable[PairRule]) -> list[Pairs]:
        return [self.pairing.pairs[rule] for rule in rules]

    def _keys(self, units: Positions, rules: list[PairRule]) -> pl.Series | None:
        if not rules:
            return None
        is_matched = np.logical_or.reduce([self.pairing.matched[rule] for rule in rules])
        return self._leads(units).scatter(np.flatnonzero(~is_matched[self._is_today]), None)

    def _leads(self, units: Positions) -> pl.Series:
        """The id of each unit's first example. A pin on a member's id stays true under any later rule."""
        files = pl.DataFrame(
            {"id": self.pairing.files["id"], "unit": units, "is_annotation": self.pairing.is_annotation}
        )
        leads = files.sort("is_annotation", "id").unique("unit", keep="first").select("unit", "id")
        return files.head(len(self._today)).select("unit").join(leads, "unit", maintain_order="left")["id"]

    def _splits(self) -> tuple[Codes, Mask]:
        """Where each file stands, or would by its content if it was renamed, and which files are new."""
        if self._known is None:
            return np.full(len(self._is_today), NEW, np.int8), self._is_today
        splits = self._known.ids.splits_of(Keys(self.pairing.files["id"], 0))
        is_new = (splits == NEW) & self._is_today
        if len(rows := np.flatnonzero(is_new & ~self.pairing.describes)):
            records = self._known.records.drop_nulls("digest").unique("digest", maintain_order=True)
            digests = self._today[rows].select("digest")
            originals = digests.join(records, "digest", how="left", maintain_order="left")["id"]
            splits[rows] = self._known.ids.splits_of(Keys(originals.cast(pl.String).fill_null(""), 0))
        return splits, is_new

    def _with_copies(self, splits: Codes, is_new: Mask) -> Codes:
        """Each new file stands where a file that it copies does."""
        count = len(self._today)
        units, today = self._copies.units(is_new[:count]), splits[:count]
        of_units = np.full(count, NEW, np.int8)
        of_units[units[today >= 0]] = today[today >= 0]
        return np.concatenate([np.where(today == NEW, of_units[units], today), splits[count:]])


def _firm(rules: list[PairRule]) -> list[PairRule]:
    return [rule for rule in rules if rule.kind is not Relation.NAMESAKE]


def _torn(units: Positions, splits: Codes) -> Mask:
    """The rows whose unit has rows in two splits."""
    some_split, placed = np.full(len(units), NEW, np.int8), splits >= 0
    some_split[units[placed]] = splits[placed]
    return np.isin(units, units[placed & (splits != some_split[units])])
