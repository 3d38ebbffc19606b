"""A manifest as users read it."""

import copy
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from splitkeep._base.arguments import choice
from splitkeep._base.errors import SplitkeepError
from splitkeep._base.inputs import PathLike, Values
from splitkeep._base.remote import Location
from splitkeep._core.key_rules import read_keys
from splitkeep._core.keys import Key
from splitkeep._core.pins import NEW, OUT, Pins
from splitkeep._core.ratios import reading_order, split_code
from splitkeep._core.recipe import ARGUMENTS
from splitkeep._core.roles import ID
from splitkeep._core.rule import named
from splitkeep._manifest.counting import split_sizes
from splitkeep._manifest.format.header import digest_of
from splitkeep._manifest.format.schema import written_settings
from splitkeep._manifest.ledger import MEND_UNKNOWN, Ledger
from splitkeep._manifest.store import load_ledger, manifest_path
from splitkeep._results.summary import GroupSummary, Summary


class Manifest:
    """A manifest's pins, without the data. Only `load` can check today's rows for leaks.

    >>> _ = sk.adopt("splits.json", split={"train": ["a", "b"], "val": ["c"]})
    >>> manifest = sk.read_manifest("splits.json")
    >>> manifest.members("train"), manifest.lookup(["c"]).tolist()
    (['a', 'b'], ['val'])
    """

    def __init__(self, ledger: Ledger, location: Location | None = None) -> None:
        self._ledger, self._location = ledger, location

    @property
    def names(self) -> tuple[str, ...]:
        """The splits, with train first and test last."""
        return tuple(reading_order(self._ledger.names))

    @property
    def recipe(self) -> dict[str, Any]:
        """The settings, under the names that `freeze` gives them."""
        recipe = self._ledger.recipe
        return {
            each.name: recipe.as_passed(each) for each in written_settings(recipe) if each.name in ARGUMENTS
        }

    @property
    def metadata(self) -> Any:
        """What was stored with `metadata=`, with its types."""
        return copy.deepcopy(self._ledger.metadata)

    @property
    def revision(self) -> int:
        """Counts from 1, and rises with each call that adds something."""
        return self._ledger.revision

    @property
    def forgotten(self) -> int:
        """How many ids `forget` has erased."""
        return self._ledger.forgotten

    @cached_property
    def digest(self) -> str:
        """Names the content. It is the same in both encodings, and `load` takes it as `revision`."""
        return digest_of(self._ledger)

    @property
    def excluded(self) -> list[Key]:
        """The ids that are in no split, sorted."""
        return self._ids.keys.take(self._ids.splits == OUT).sorted().to_list()

    def members(self, name: str) -> list[Key]:
        """The ids of a split, sorted, with the types that they went in with.

        Args:
            name: The split's name.

        Raises:
            UnknownSplitError: No split has that name.
        """
        return (
            self._ids.keys.take(self._ids.splits == split_code(self._ledger.names, name)).sorted().to_list()
        )

    def lookup(self, ids: Values, *, unknown: Literal["error", "exclude"] = "error") -> NDArray[np.object_]:
        """Each id's split name, and None for an excluded id.

        Args:
            ids: The ids to look up, in any order.
            unknown: With `"exclude"`, an id that the manifest lacks gets None too.

        Raises:
            SplitkeepError: The manifest does not know an id.
        """
        choice("unknown", unknown, "error", "exclude")
        index = read_keys(ids, "id").index
        codes = self._ids.splits_of(index.keys)
        if unknown == "error" and (codes == NEW).any():
            raise SplitkeepError(
                f"The manifest does not know the ids {index.keys.take(codes == NEW).few()}.", MEND_UNKNOWN
            )
        return named(self._ledger.names, codes[index.codes])

    def summary(self) -> Summary:
        """Sizes and classes as the latest freeze counted them. After a merge or a forget, the pinned ids."""
        ledger, recipe = self._ledger, self._ledger.recipe
        order = list(map(ledger.names.index, self.names))
        sizes, labels, counts = ledger.tally or (split_sizes(self._ids.splits, len(order)).tolist(), [], [])
        observed = {name: size / max(sum(sizes), 1) for name, size in zip(ledger.names, sizes, strict=True)}
        targets = recipe.targets(sum(sizes)) or observed
        return Summary(
            self.names,
            tuple(targets.get(name, 0.0) for name in self.names),
            tuple(sizes[code] for code in order),
            tuple(labels),
            np.array(counts, np.int64).reshape(len(labels), len(order))[:, order],
            excluded=int(np.count_nonzero(self._ids.splits == OUT)),
            groups=tuple(
                GroupSummary.of(name, ledger.standing(role).keys) for role, name in recipe.group_names.items()
            ),
            revision=ledger.revision,
        )._against_floor(recipe)

    def __repr__(self) -> str:
        return repr(self.summary())

    def _repr_html_(self) -> str:
        return self.summary()._repr_html_()

    @cached_property
    def _ids(self) -> Pins:
        return self._ledger.standing(ID)


def as_manifest(manifest: Manifest | PathLike) -> Manifest:
    if isinstance(manifest, Manifest):
        return manifest
    location = manifest_path(manifest)
    return Manifest(load_ledger(location), location)
