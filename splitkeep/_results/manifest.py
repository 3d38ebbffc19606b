"""A manifest as users read it."""

import copy
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from splitkeep._base.arguments import choice
from splitkeep._base.errors import SplitkeepError
from splitkeep._base.inputs import PathLike
from splitkeep._core.key_rules import read_keys
from splitkeep._core.keys import Key
from splitkeep._core.pins import NEW, OUT, Pins
from splitkeep._core.ratios import reading_order, split_code
from splitkeep._core.rule import named
from splitkeep._manifest.format.header import header_of
from splitkeep._manifest.ledger import Ledger
from splitkeep._manifest.store import as_path, load_ledger
from splitkeep._results.summary import GroupSummary, Summary


class Manifest:
    """A manifest's pins, without the data. Only `load` can check today's rows for leaks."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(reading_order(self._ledger.names))

    @property
    def recipe(self) -> dict[str, Any]:
        """The settings, under the names that `freeze` gives them."""
        return self._ledger.recipe.to_dict()

    @property
    def metadata(self) -> Any:
        return copy.deepcopy(self._ledger.metadata)

    @property
    def revision(self) -> int:
        return self._ledger.revision

    @property
    def forgotten(self) -> int:
        """How many ids `forget` has erased."""
        return self._ledger.forgotten

    @cached_property
    def digest(self) -> str:
        """Names the content. It is the same in both encodings."""
        return str(header_of(self._ledger)["digest"])

    @property
    def excluded(self) -> list[Key]:
        return self._ids.keys.take(self._ids.splits == OUT).sorted().to_list()

    def members(self, name: str) -> list[Key]:
        """The ids of a split, sorted, with the types that they went in with."""
        return (
            self._ids.keys.take(self._ids.splits == split_code(self._ledger.names, name)).sorted().to_list()
        )

    def lookup(self, ids: Any, *, unknown: str = "error") -> NDArray[np.object_]:
        """Each id's split name: None for an excluded id and, with `unknown="exclude"`, an unknown one."""
        choice("unknown", unknown, "error", "exclude")
        index = read_keys(ids, "id").index
        codes = self._ids.splits_of(index.keys)
        if unknown == "error" and (codes == NEW).any():
            raise SplitkeepError(
                f"The manifest does not know the ids {index.keys.take(codes == NEW).few()}. Add them with "
                "sk.freeze, or pass unknown='exclude'."
            )
        return named(self._ledger.names, codes[index.codes])

    def summary(self) -> Summary:
        """Sizes and classes as the latest freeze counted them. After a merge or a forget, the pinned ids."""
        ledger, recipe = self._ledger, self._ledger.recipe
        order = list(map(ledger.names.index, self.names))
        pinned = np.bincount(self._ids.splits - OUT, minlength=len(order) - OUT)
        sizes, labels, counts = ledger.tally or (pinned[-OUT:].tolist(), [], [])
        return Summary(
            self.names,
            tuple(recipe.ratios.get(name, 0.0) for name in self.names),
            tuple(sizes[code] for code in order),
            tuple(labels),
            np.array(counts, np.int64).reshape(len(labels), len(order))[:, order],
            excluded=int(pinned[0]),
            groups=tuple(
                GroupSummary.of(name, ledger.standing(role).keys) for role, name in recipe.group_roles.items()
            ),
            revision=ledger.revision,
        )

    def __repr__(self) -> str:
        return repr(self.summary())

    def _repr_html_(self) -> str:
        return self.summary()._repr_html_()

    @cached_property
    def _ids(self) -> Pins:
        return self._ledger.standing("id")


def read_manifest(path: PathLike) -> Manifest:
    """Reads and validates a manifest file."""
    return Manifest(load_ledger(as_path(path)))


def as_manifest(manifest: Manifest | PathLike) -> Manifest:
    return manifest if isinstance(manifest, Manifest) else read_manifest(manifest)
