"""`merge`: joins the manifests of two branches."""

from pathlib import Path
from typing import Literal

from splitkeep._api.steps import held_in, rows_under
from splitkeep._base.arguments import choice
from splitkeep._base.errors import SplitkeepError
from splitkeep._base.inputs import PathLike
from splitkeep._base.wording import brief
from splitkeep._input.arguments import read_arguments
from splitkeep._input.opening import Data, open_data
from splitkeep._input.purpose import Purpose
from splitkeep._manifest.format.header import digest_of
from splitkeep._manifest.ledger import Ledger
from splitkeep._manifest.merge import checked_on, merged, unless_unchanged
from splitkeep._manifest.store import load_ledger, manifest_path, update
from splitkeep._results.manifest import Manifest


def merge(
    ours: PathLike,
    theirs: PathLike,
    out: PathLike,
    *,
    base: PathLike | None = None,
    data: Data | None = None,
    on_conflict: Literal["error", "exclude"] = "error",
    lookalikes: Literal["error", "new", "same"] = "error",
) -> Manifest:
    """Writes every pin of both manifests to `out`. What only `theirs` has becomes one new revision.

    Args:
        ours: This branch's manifest.
        theirs: The other branch's manifest.
        out: Where to write: a new path, or one of the two.
        base: Their common ancestor. With it, what one branch forgot, renamed or amended stays so.
        data: The rows of both branches, which are then checked for leaks.
        on_conflict: With `"exclude"`, the rows of a key that the branches placed differently are left out.
            For a group or a content, that takes `data`.
        lookalikes: Groups such as `P1` and `p01` are refused, unless they are `"new"` keys or the `"same"`.

    Raises:
        LeakError: The branches placed a key differently.
        ManifestError: A manifest is missing, damaged, too new, or cannot be written.
        SplitkeepError: Their settings differ, or `out` holds a third manifest.

    >>> _ = sk.adopt("ours.json", split={"train": ["a"], "val": ["b"]})
    >>> _ = sk.adopt("theirs.json", split={"train": ["a"], "val": ["c"]})
    >>> sk.merge("ours.json", "theirs.json", "both.json").members("val")
    ['b', 'c']
    """
    choice("on_conflict", on_conflict, "error", "exclude")
    choice("lookalikes", lookalikes, "error", "new", "same")
    paths, location = [manifest_path(ours), manifest_path(theirs)], manifest_path(out)
    ancestor, excluding = _ancestor(base), on_conflict == "exclude"
    source = None if data is None else open_data(data, location)

    def plan(stored: Ledger | None) -> tuple[Ledger, Ledger]:
        first, second = map(load_ledger, paths)
        joined = merged(
            first, second, ancestor, lookalikes=lookalikes, excluding=excluding, has_data=source is not None
        )
        if source is not None:
            reading = rows_under(joined, source, read_arguments(source, {}), Purpose.EXTEND)
            joined = checked_on(reading.rows, held_in(joined, reading), joined, excluding)
        joined = unless_unchanged(joined, first)
        if stored is None:
            return joined, joined
        if (found := digest_of(stored)) == digest_of(joined):
            return stored, stored
        if found not in map(digest_of, (first, second)):
            raise SplitkeepError(
                f"{brief(str(location))} holds another manifest, which would be lost. Pass a new path."
            )
        return joined, joined

    return Manifest(update(location, plan)[0], location)


def _ancestor(base: PathLike | None) -> Ledger | None:
    if base is None:
        return None
    path = manifest_path(base)
    # Git then passes an empty file.
    both_created_it = isinstance(path, Path) and path.is_file() and path.stat().st_size == 0
    return None if both_created_it else load_ledger(path)
