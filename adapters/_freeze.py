"""`freeze` in any engine: it counts the rows, and the library's own freeze runs on the counts."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any, Literal

import polars as pl

from splitkeep._api.freezing import Freezing
from splitkeep._base.arguments import choice
from splitkeep._base.errors import SplitkeepError
from splitkeep._base.hashing import Salt
from splitkeep._base.inputs import PathLike
from splitkeep._core.ratios import Ratios
from splitkeep._core.recipe import Recipe
from splitkeep._input.arguments import Arguments, read_arguments, settings_among
from splitkeep._input.binding import bind
from splitkeep._input.opening import in_memory
from splitkeep._input.purpose import Purpose
from splitkeep._manifest.format.metadata import as_stored
from splitkeep._manifest.guards.renaming import Rename
from splitkeep._manifest.store import load_ledger, manifest_path, stored_at
from splitkeep._results.manifest import Manifest

from ._columns import GroupSpec, KeySpec, check_present, column_names, group_columns, one_name
from ._engine import Engine, Frame, counted_values, engine_of

_log = logging.getLogger("splitkeep")
_TOO_MANY = (
    "Use assign with a sk.Rule, which keeps any number of groups whole and needs no manifest. If stratify "
    "holds a continuous value, round it first."
)


def freeze(
    path: PathLike,
    frame: Frame,
    *,
    group: GroupSpec | None = None,
    ratios: Ratios | None = None,
    sizes: Mapping[str, int] | None = None,
    stratify: KeySpec | None = None,
    min_per_class: int | None = None,
    bins: int | Sequence[float] | Mapping[str, int | Sequence[float]] | None = None,
    label_separator: str | None = None,
    salt: Salt | None = None,
    fixed: str | None = None,
    append: bool = False,
    amend: bool = False,
    on_conflict: Literal["error", "exclude"] = "error",
    protect: str | None = None,
    rename: Rename | None = None,
    lookalikes: Literal["error", "new", "same"] = "error",
    create: bool = True,
    dry_run: bool = False,
    metadata: Any = None,
) -> Manifest:
    """Pins the frame's groups, as `sk.freeze` does with a group and no id. Pass the result to `assign`.

    The engine counts the rows by group and class, and only those counts reach this process. A setting that
    is left out comes from the manifest.

    Args:
        path: The manifest, a `.json` or `.parquet` file. It is created if it is missing.
        frame: A Polars or Spark frame of any size.
        group: The column that keeps rows together. Each listed one is kept whole; nest them for a composite.
        ratios: Each split's share of the rows. The default is `{"train": 0.8, "val": 0.2}`.
        sizes: A count of rows for some splits, as in `{"test": 500}`.
        stratify: The column of labels, or of lists of labels, to balance. Several give a joint class.
        min_per_class: Each held-out split gets this many rows of each class that can spare them.
        bins: For a continuous `stratify`, a count of equally full bins, or their edges.
        label_separator: What stands between several labels in one text.
        salt: Another salt chooses other members.
        fixed: A column that names a split for some rows, and is missing for the rest.
        append: The frame holds only new rows.
        amend: Records a setting that differs, such as new ratios for new groups.
        on_conflict: With `"exclude"`, the rows that would leak are left out.
        protect: The split that then keeps all its rows, in place of train.
        rename: A dict or function, old key to new, that carries pins over.
        lookalikes: Groups such as `P1` and `p01` are refused, unless they are `"new"` keys or the `"same"`.
        create: With `False`, a missing manifest is an error.
        dry_run: Writes nothing, and returns the manifest that it would write.
        metadata: Plain values to store.

    Raises:
        LeakError: Rows that belong together are pinned to different splits.
        ManifestError: The manifest is damaged, too new, or cannot be written.
        SplitkeepError: As for `sk.freeze`; or the manifest pins rows, or there are too many groups.

    >>> visits = pl.LazyFrame({"patient": np.arange(100) // 2, "ill": np.arange(100) % 2})
    >>> from splitkeep.adapters.polars import freeze
    >>> freeze("splits.json", visits, group="patient", stratify="ill").summary().sizes
    (80, 20)
    """
    settings = settings_among(locals())
    choice("on_conflict", on_conflict, "error", "exclude")
    location, engine, metadata = manifest_path(path), engine_of(frame), as_stored(metadata)
    stored = stored_at(location) if create else load_ledger(location)
    values, arguments = _counted(engine, settings, stored.recipe if stored else None, amend)
    call = Freezing(
        in_memory(values),
        arguments,
        append=append,
        amend=amend,
        reread=False,
        rename=rename,
        lookalikes=lookalikes,
        excluding=on_conflict == "exclude",
        protect=protect,
        metadata=metadata,
    )
    frozen = call.run(location, create, dry_run)
    if frozen.is_revised:
        done = f"{'Would write' if dry_run else 'Wrote'} revision {frozen.ledger.revision} of {location}"
        _log.info(f"{done}, with {frozen.new_ids:,} new groups.")
    return Manifest(frozen.ledger)


def _counted(
    engine: Engine, settings: dict[str, Any], stored: Recipe | None, amend: bool
) -> tuple[pl.DataFrame, Arguments]:
    """One row for all that are alike, and arguments that say how many each stands for."""
    _check_names(settings, stored)
    header = pl.LazyFrame(schema=dict.fromkeys(engine.columns, pl.Null))
    arguments = read_arguments(header, settings)
    # Bound here too, so that a bad setting is refused before the engine runs.
    purpose = Purpose.CREATE if stored is None else Purpose.AMEND if amend else Purpose.EXTEND
    binding = bind(header, arguments, stored, purpose)
    keys = list(dict.fromkeys(chain(*binding.groups.values())))
    for setting, names in {"group": keys, **binding.fields}.items():
        check_present(setting, names, engine.columns)
    values, repeats = counted_values(engine, binding.column_names(optional=False), keys, _TOO_MANY)
    return values, replace(arguments, fields=arguments.fields | {"repeats": (repeats,)})


def _check_names(settings: Mapping[str, Any], stored: Recipe | None) -> None:
    if stored is not None and (stored.id or stored.content or stored.near or stored.time):
        raise SplitkeepError(
            "The manifest goes by each row's id, content or time, and an engine only counts groups. Extend "
            "it with sk.freeze, or freeze the groups to a new file."
        )
    if not group_columns(settings.get("group")) and stored is None:
        raise SplitkeepError(
            "An engine pins only groups. Pass group=, or split the rows one by one with assign and a sk.Rule."
        )
    if settings.get("stratify", False) is not False:
        column_names("stratify", settings["stratify"])
    if "fixed" in settings:
        one_name("fixed", settings["fixed"])
