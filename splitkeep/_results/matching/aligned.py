"""Weighs what each part of the data shows of its order, and refuses data that is out of line."""

from collections.abc import Mapping
from typing import Any, NoReturn

from splitkeep._base.errors import SplitkeepError
from splitkeep._base.foreign.carrying import Holder, holders_of
from splitkeep._base.foreign.tables import Table, as_table_or_records, refuse_reordered, refuse_reordered_file
from splitkeep._base.foreign.taking import length
from splitkeep._base.nesting import flatten
from splitkeep._base.wording import brief
from splitkeep._core.origin import RowOrder
from splitkeep._core.rows import Rows
from splitkeep._results.matching.evidence import Evidence
from splitkeep._results.matching.search import IdSearch


def check_aligned(rows: Rows, data: Any, is_vouched_for: bool = False) -> None:
    """Data `is_vouched_for` if it goes with other data that has passed, so it need not carry the ids."""
    parts, nesting = flatten(data)
    for part in parts or [data]:
        _check_length(rows, part)
    if not len(rows):
        return
    search, id_columns = IdSearch(rows), rows.origin.id_columns
    found = []
    is_table = isinstance(data, Mapping) and id_columns and all(name in data for name in id_columns)
    if is_table and (named := search.in_named([data[name] for name in id_columns])) is not None:
        found.append(named)
    for part, path in zip(parts, nesting.paths(), strict=True):
        name = path[-1] if path and isinstance(path[-1], str) else None
        if found and len(path) == 1 and name in id_columns:
            continue
        if (evidence := _evidence_in(search, part, name)) is not None:
            found.append(evidence)
        if evidence is None or evidence.may_be_chance:
            _check_index(rows, part)
    has_ids = any(evidence.is_aligned for evidence in found)
    for evidence in found:
        if not evidence.is_aligned and not (has_ids and evidence.may_be_chance):
            _refuse(rows, evidence)
    if rows.origin.order is RowOrder.NOBODY and not has_ids and not is_vouched_for:
        raise SplitkeepError(
            "This split was made from a folder, several files or a lazy frame, whose rows each tool may list "
            f"in another order, and the data has none of its ids (such as {rows.ids.few()}) to compare. "
            "Split the data itself: sk.load(path, dataset), or sk.load(path, table). For arrays in the order "
            "of sk.scan(folder), use sk.load(path, sk.scan(folder)). Or pass the ids too: (ids, x, y)."
        )


def _check_length(rows: Rows, part: Any) -> None:
    found = part.height if isinstance(part, Table) else length(part)
    if found is None:
        raise SplitkeepError(
            f"Cannot take rows from {brief(part)}, a {type(part).__name__}. Pass arrays, lists, a "
            "table, or a dataset with len() and [i]."
        )
    if found != len(rows) and isinstance(part, list) and part and length(part[0]) == len(rows):
        raise SplitkeepError(
            "A list is one column, with an item for each row. Pass several as a tuple: (x, y)."
        )
    if found != len(rows):
        raise SplitkeepError(
            f"The data has {found:,} rows, and the split was made from {len(rows):,}. Pass the whole data in "
            "the same order, or split this data: sk.load(path, data) gives the stored splits on any rows."
        )


def _evidence_in(search: IdSearch, part: Any, name: str | None) -> Evidence | None:
    id_columns, table = search.rows.origin.id_columns, as_table_or_records(part)
    if table is not None and id_columns and all(map(table.has, id_columns)):
        return search.in_named(list(map(table.column, id_columns)))
    holders = holders_of(part, name)
    found = [(holder, evidence) for holder in holders if (evidence := search.in_holder(holder)) is not None]
    return _weighed(found)


def _weighed(found: list[tuple[Holder, Evidence]]) -> Evidence | None:
    """A dataset's attributes may disagree. Then only the one that `[i]` starts from can clear it."""
    aligned = [(holder, evidence) for holder, evidence in found if evidence.is_aligned]
    misplaced = [evidence for _, evidence in found if not evidence.is_aligned]
    if not misplaced:
        return aligned[0][1] if aligned else None
    return next((evidence for holder, evidence in aligned if holder.is_read_first()), misplaced[0])


def _check_index(rows: Rows, part: Any) -> None:
    if rows.origin.order is RowOrder.FILE:
        refuse_reordered_file(part)
    else:
        refuse_reordered(rows.origin.pandas_index, part)


def _refuse(rows: Rows, evidence: Evidence) -> NoReturn:
    row = evidence.misplaced[:1]
    today = "other content" if evidence.values is None else evidence.values.take(row).few()
    raise SplitkeepError(
        f"The data's rows are not those that were split, or not in that order: row {row[0]:,} has {today} "
        f"where the split has {rows.ids.take(row).few()}. Taking rows by position would mix the splits. "
        "Split this very data: sk.load(path, data) gives the stored splits on rows in any order."
    )
