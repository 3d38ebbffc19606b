"""JSON Lines. Scalars are read as text, so no integer is rounded and a column may mix `7` with `"a7"`."""

import json
from collections.abc import Iterator
from itertools import islice
from typing import Any

import polars as pl

from splitkeep._base.errors import SplitkeepError
from splitkeep._base.wording import brief
from splitkeep._input.files.asked import Layout, Wanted
from splitkeep._input.files.cells import PADDING, stripped
from splitkeep._input.files.stored import Stored, lines_of

KEY_SEARCH_ROWS = 1000


def read_jsonl(stored: Stored, layout: Layout, wanted: Wanted) -> pl.DataFrame:
    text = stored.read_text()
    keys = _keys(text, KEY_SEARCH_ROWS)
    if not Wanted(wanted.required + wanted.optional).are_in(keys):
        keys = _keys(text, None)  # a key that few rows have may come late
    if not keys:
        raise SplitkeepError("it is empty.")
    sources = {name: keys[at] for name, at in wanted.positions(keys).items()}
    schema: dict[str, pl.DataType] = dict.fromkeys(sources.values(), pl.String())
    table = _parse(text, schema)
    if lists := [key for key in schema if _holds_lists(table[key], text)]:
        table = _parse(text, schema | dict.fromkeys(lists, pl.List(pl.String)))
    return table.select(
        (pl.col(key) if key in lists else stripped(pl.nth(table.get_column_index(key)))).alias(name)
        for name, key in sources.items()
    )


def _keys(text: str, rows: int | None) -> list[str]:
    return list(dict.fromkeys(key for record in islice(_records(text), rows) for key in record))


def _parse(text: str, schema: dict[str, pl.DataType]) -> pl.DataFrame:
    try:
        return pl.read_ndjson(text.encode(), schema=schema)
    except pl.exceptions.PolarsError:
        # Python names the faulty line, or else it was only a NaN or an integer of over 128 bits.
        records = ({key: record.get(key) for key in schema} for record in _records(text))
        strict_json = "\n".join(map(json.dumps, records))
    try:
        return pl.read_ndjson(strict_json.encode(), schema=schema)
    except pl.exceptions.PolarsError as error:
        raise SplitkeepError(f"its values do not form columns ({error}). Give each key one type.") from error


def _holds_lists(column: pl.Series, text: str) -> bool:
    """Whether what starts with a bracket is a list, or only a text such as `[deleted]`."""
    bracketed = column.str.starts_with("[").arg_true()
    return len(bracketed) > 0 and isinstance(next(_records(text, bracketed[0])).get(column.name), list)


def _records(text: str, start: int = 0) -> Iterator[dict[str, Any]]:
    filled = ((number, line) for number, line in enumerate(lines_of(text), 1) if line.strip(PADDING))
    for number, line in islice(filled, start, None):
        try:
            record = json.loads(line.strip(PADDING), parse_int=str, parse_constant=lambda _: None)
        except (ValueError, RecursionError):
            record = None
        if not isinstance(record, dict):
            raise SplitkeepError(
                f"line {number:,} is not one JSON object: {brief(line.strip())}. JSON Lines holds one whole "
                "object on each line, with no commas between them."
            )
        yield record
