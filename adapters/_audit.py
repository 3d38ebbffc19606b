"""`audit` in any engine: it compares the keys, and hands over counts and the first leaks."""

from itertools import chain
from typing import Literal

import polars as pl

from splitkeep._base.arguments import choice
from splitkeep._base.errors import NoRowsError, SplitkeepError
from splitkeep._base.wording import brief
from splitkeep._core.any_of import AnyOf, cell_is_present
from splitkeep._core.key_rules import composite
from splitkeep._core.keys import Key, Keys
from splitkeep._core.ratios import check_names, reading_order, refuse_two_spellings_of_names
from splitkeep._core.roles import ID, Role, group_role
from splitkeep._core.setting_kinds import columns_title
from splitkeep._core.spelling import twins
from splitkeep._manifest.guards.lookalikes import refuse_two_spellings
from splitkeep._results.audit import Audit, Leak, trained_on_among
from splitkeep._results.display.leaks import ON_PAGE, Exhibit, Likeness, Section
from splitkeep._results.display.previews import Contents

from ._columns import (
    GroupSpec,
    KeyColumns,
    KeySpec,
    check_present,
    column_names,
    group_columns,
    key_lines,
    one_name,
)
from ._crossing import Crossing
from ._engine import Engine, Frame, counted_values, engine_of

_SKIP_SPELLINGS = "Pass lookalikes='new' to compare the groups as they are spelled, which gathers none."
_MOST_NAMES = 1000


def audit(
    frame: Frame,
    *,
    split: str,
    rest: str | None = None,
    id: KeySpec | None = None,
    group: GroupSpec | None = None,
    lookalikes: Literal["error", "new"] = "error",
) -> Audit:
    """Finds the ids and groups that are in more than one split, as `sk.audit` does.

    The counts are of all rows. Of each key's leaks, the first 60 are listed, with one id in each split.

    Args:
        frame: A Polars or Spark frame of any size.
        split: The column that names each row's split.
        rest: The split of the rows that have none there.
        id: The column that names each row, or several.
        group: The column that keeps rows together. Each listed one is checked; nest them for a composite.
        lookalikes: Groups such as `P1` and `p01` are refused, unless they are `"new"` keys.

    Raises:
        SplitkeepError: A row is in no split, or a column is absent or holds no keys. A leak is no error.

    >>> from splitkeep.adapters.polars import audit
    >>> scans = pl.LazyFrame({"scan": [1, 2], "patient": "a", "part": ["train", "val"]})
    >>> print(audit(scans, split="part", id="scan", group="patient").leaks[0])
    patient 'a' is in 'train' (1) and 'val' (2)
    """
    choice("lookalikes", lookalikes, "error", "new")
    engine = engine_of(frame)
    groups = {group_role(at): names for at, names in enumerate(group_columns(group))}
    roles = groups if id is None else {ID: column_names("id", id), **groups}
    _check_columns(engine, one_name("split", split), roles)
    crossing = Crossing(engine, split, rest, roles)
    sizes = _sizes(crossing)
    notes = []
    if ID in roles and not all(map(engine.is_numeric, roles[ID])):
        notes.append("Ids were compared as they are spelled.")
    for names in groups.values() if lookalikes == "error" else ():
        _refuse_twins(engine, names)
    return _audited(crossing, sizes, notes)


def _check_columns(engine: Engine, split: str, roles: dict[Role, KeyColumns]) -> None:
    if not roles:
        raise SplitkeepError("An audit needs a key. Pass id= (a column that names each row) or group=.")
    check_present("split", [split], engine.columns)
    for role, names in roles.items():
        check_present(role.setting, names, engine.columns)
    for name in chain([split], *roles.values()):
        engine.check_key(name)


def _sizes(crossing: Crossing) -> dict[str, int]:
    sizes = crossing.sizes(_MOST_NAMES)
    if not sizes:
        raise NoRowsError("The frame has no rows. Check the path, filter or query that made it.")
    names = [name for name in sizes if name is not None]
    check_names(names)
    refuse_two_spellings_of_names(names)
    if None in sizes:
        raise SplitkeepError(
            f"The column {brief(crossing.split)} names no split for {sizes[None]:,} of the rows. Name "
            "theirs, as in rest='train', or filter them out."
        )
    return {name: sizes[name] for name in reading_order(names)}


def _refuse_twins(engine: Engine, group: KeyColumns) -> None:
    if all(map(engine.is_numeric, group)):
        return
    found = []
    for line in key_lines(group):
        is_shared = isinstance(group, AnyOf)
        values, _ = counted_values(
            engine, list(dict.fromkeys(line)), () if is_shared else line, _SKIP_SPELLINGS
        )
        if is_shared:
            values = values.filter(cell_is_present(values.to_series()))
        found.append(composite([values[name] for name in line], "group"))
    refuse_two_spellings(columns_title(group), twins(Keys.concat(found).index.keys))


def _audited(crossing: Crossing, sizes: dict[str, int], notes: list[str]) -> Audit:
    trained_on = trained_on_among(sizes)
    counts = {role: count for role in crossing.roles if (count := crossing.count(role))}
    by_split, by_role = crossing.affected(list(counts)) if counts else ({}, {})

    def held_out(rows: dict[str, int]) -> int:
        return sum(count for name, count in rows.items() if name != trained_on)

    sections = []
    for role, count in counts.items():
        leaks = _first_leaks(crossing, role)
        exhibits = [Exhibit(leak, Contents().previews(list(range(len(leak.splits))))) for leak in leaks]
        kind = Likeness.ID if role == ID else Likeness.KEY
        sections.append(Section(kind, count, held_out(by_role[role]), exhibits))
        if count > len(leaks):
            notes.append(f"{count:,} values of {leaks[0].role} cross, and the first {len(leaks)} are listed.")
    if ID in crossing.roles and counts.keys() - {ID}:
        notes.append("Each leak shows only its first id in each split.")
    return Audit(
        rows=sum(sizes.values()),
        checked=[_title(crossing, role) for role in crossing.roles],
        leaks=[exhibit.leak for section in sections for exhibit in section.exhibits],
        notes=notes,
        affected=held_out(by_split),
        held_out=held_out(sizes),
        trained_on=trained_on,
        sizes=sizes,
        affected_by_split=dict.fromkeys(sizes, 0) | by_split,
        _sections=tuple(sections),
    )


def _first_leaks(crossing: Crossing, role: Role) -> list[Leak]:
    found, columns = crossing.first(role, ON_PAGE).sort("item"), crossing.roles[role]
    keys = _typed(crossing.engine, found["item"], columns)
    ids = _typed(crossing.engine, found["example"], crossing.roles.get(ID, columns))
    sides: dict[Key, dict[str, list[Key]]] = {}
    for key, name, row_id in zip(keys, found["part"], ids, strict=True):
        sides.setdefault(key, {})[name] = [row_id]
    title = _title(crossing, role)
    return [Leak(title, key, {name: ids[name] for name in reading_order(ids)}) for key, ids in sides.items()]


def _title(crossing: Crossing, role: Role) -> str:
    return role.noun if role == ID else columns_title(crossing.roles[role])


def _typed(engine: Engine, texts: pl.Series, columns: KeyColumns) -> list[Key]:
    if isinstance(columns, AnyOf):
        return Keys.of(texts, int(all(map(engine.is_numeric, columns)))).to_list()
    return Keys.of(
        texts, sum(1 << at for at, name in enumerate(columns) if engine.is_numeric(name))
    ).to_list()
