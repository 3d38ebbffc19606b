"""`split`: splits that need no file."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Literal

import polars as pl

from splitkeep._api.habits import teaching
from splitkeep._base.errors import SplitkeepError
from splitkeep._base.hashing import Salt
from splitkeep._base.hints import Call, Hint, Option
from splitkeep._base.inputs import ColumnSpec
from splitkeep._core.claims import first_timeline
from splitkeep._core.identity import refuse_repeats
from splitkeep._core.keys import ABSENT, Keys
from splitkeep._core.ratios import Ratios
from splitkeep._core.roles import CONTENT
from splitkeep._core.rows import Rows
from splitkeep._core.rule import Rule
from splitkeep._core.setting_kinds import Sizes
from splitkeep._core.spelling import with_spellings
from splitkeep._core.stateless import by_hash, by_time, last_rows
from splitkeep._input.arguments import read_arguments, settings_among, source_for
from splitkeep._input.binding import bind
from splitkeep._input.folders.rows import refuse_split_folders
from splitkeep._input.opening import Data, open_data, without_namesakes
from splitkeep._input.parts import refuse_splitting_again
from splitkeep._input.purpose import Purpose
from splitkeep._input.reading import read_rows
from splitkeep._manifest.guards.lookalikes import refuse_twin_groups
from splitkeep._results.splits import Splits

_METHODS = ({"ratios", "salt"}, {"time", "starts", "gap"}, {"time", "ratios", "gap"}, {"time", "last", "per"})


@teaching
def split(
    data: Data,
    *,
    id: ColumnSpec | None = None,
    group: ColumnSpec | None = None,
    group_pattern: str | None = None,
    content: ColumnSpec | None = None,
    ratios: Ratios | None = None,
    salt: Salt | None = None,
    lookalikes: Literal["error", "new", "same"] = "error",
    time: ColumnSpec | None = None,
    starts: Mapping[str, Any] | None = None,
    gap: Any = None,
    last: Mapping[str, int] | None = None,
    per: ColumnSpec | None = None,
) -> Splits:
    """Splits rows by the hash of their id, or of their group. Sizes are right on average.

    A row's split depends on its own key alone, so it stays as rows come and go. With `time`, rows are
    split by time instead: at `starts`, in `ratios`, or by the `last` rows.

    Args:
        data: A table, a sequence of ids, an array of rows, or the path of a file or folder.
        id: What names each row: a column, several for a composite, or the values. Ids must not repeat.
        group: What keeps rows together. It is hashed in place of the id. Nest a list for a composite.
        group_pattern: A regular expression whose one capture group takes the group from the id.
        content: For a table with no id and no group, the columns whose values name a row. Equal rows stay
            together, and so do copies of a file.
        ratios: Each split's share, by name, summing to 1. The default is `{"train": 0.8, "val": 0.2}`.
        salt: An integer or text. Another salt chooses other members. The default is 0.
        lookalikes: Groups such as `P1` and `p01` are refused, unless they are `"new"` keys or the `"same"`.
        time: Each row's number, date or timestamp.
        starts: The first time of each later split, by name. Earlier rows are `train`.
        gap: Rows within this number or `timedelta` before a start are excluded.
        last: How many of the latest rows each held-out split gets, as in `{"val": 1, "test": 1}`.
        per: The user or series of each row, each of which gives its own `last` rows. One that would have no
            row left stays in train.

    Raises:
        LeakError: Rows that belong together would be in different splits.
        SplitkeepError: A split comes out empty, or keys are missing, repeated or selected with this salt.

    >>> sk.split(range(1000))["val"]
    <Split 'val': 193 of 1,000 rows>
    """
    settings = settings_among(locals())
    _refuse_mixed_methods(settings, last, per)
    source = without_namesakes(open_data(data))
    refuse_splitting_again(source)
    arguments = read_arguments(source, settings, per=per)
    source = source_for(source, arguments)
    binding = replace(
        bind(source, arguments, None, Purpose.CREATE),
        times_are_ids=time is not None and last is None,
        may_name_by_values=last is not None,
    )
    if content is not None and (binding.groups or not binding.needs_naming):
        raise SplitkeepError(
            Hint(
                "In {}, {} names the rows of a table that has no id and no group.",
                Call("split"),
                Option("content"),
            ),
            Hint("A hash follows one key a row, so to link rows by it as well, use {}.", Call("freeze")),
        )
    reading = read_rows(source, binding)
    recipe, rows = reading.recipe, with_spellings(reading.rows, reading.recipe)
    refuse_split_folders(rows)
    if lookalikes == "error":
        refuse_twin_groups(rows)
    if rows.times is None:
        rule = Rule(recipe.ratios, recipe.salt)
        drawn = _grouped_by_file(rows) if recipe.id_is_digest and CONTENT in rows.links else rows
        return Splits(rows, rule.names, by_hash(drawn, recipe, rule), rule.ratios)
    refuse_repeats(recipe, rows)
    if last is None:
        timeline = first_timeline(recipe, rows.times)
        names, periods = timeline.names, timeline.cut(rows.times)
    else:
        series = None if per is None else reading.loaded.keys("per", binding.fields["per"]).index
        names, periods = last_rows(rows, rows.times, series, Sizes().checked("last", last))
    return Splits(rows, names, by_time(rows, names, periods), in_time_order=names)


def _grouped_by_file(rows: Rows) -> Rows:
    """So that copies get one hash. A row whose file is empty goes by its id."""
    files = rows.links[CONTENT]
    keys = files.keys.texts.gather(pl.Series(files.codes).replace(ABSENT, None)).fill_null(rows.ids.texts)
    return replace(rows, links={CONTENT: Keys(keys, 0).index}, group_names={CONTENT: CONTENT.noun})


def _refuse_mixed_methods(settings: Mapping[str, Any], last: object, per: object) -> None:
    given = {name for name, value in {**settings, "last": last, "per": per}.items() if value is not None}
    given &= set().union(*_METHODS)
    cuts_by_time = "time" in given and given & {"starts", "ratios", "last"}
    if not (given <= _METHODS[0] or (cuts_by_time and any(given <= method for method in _METHODS))):
        options = map(Option, ("ratios", "salt", "time", "starts", "ratios", "gap", "last", "per"))
        raise SplitkeepError(
            Hint(
                "Split either by hash ({}, {}) or by time: {} with {} or {} (and {}), or with {} (and {}).",
                *options,
            )
        )
