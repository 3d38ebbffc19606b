"""`split`: splits that need no file."""

from collections.abc import Mapping
from typing import Any, Literal

from splitkeep._api.habits import teaching
from splitkeep._base.errors import SplitkeepError
from splitkeep._base.hashing import Salt
from splitkeep._base.hints import Hint, Option
from splitkeep._base.inputs import ColumnSpec
from splitkeep._core.identity import refuse_repeats
from splitkeep._core.ratios import Ratios
from splitkeep._core.rule import Rule
from splitkeep._core.spelling import with_spellings
from splitkeep._core.stateless import by_hash, by_time
from splitkeep._core.timeline import cut_by_time
from splitkeep._input.arguments import read_arguments, settings_among
from splitkeep._input.binding import bind
from splitkeep._input.folders.rows import refuse_split_folders
from splitkeep._input.opening import Data, open_data, without_namesakes
from splitkeep._input.purpose import Purpose
from splitkeep._input.reading import read_rows
from splitkeep._manifest.guards.lookalikes import refuse_twin_groups
from splitkeep._results.splits import Splits


@teaching
def split(
    data: Data,
    *,
    id: ColumnSpec | None = None,
    group: ColumnSpec | None = None,
    group_pattern: str | None = None,
    ratios: Ratios | None = None,
    salt: Salt | None = None,
    lookalikes: Literal["error", "new", "same"] = "error",
    time: ColumnSpec | None = None,
    starts: Mapping[str, Any] | None = None,
    gap: Any = None,
) -> Splits:
    """Splits rows by the hash of their id, or of their group. Sizes are right on average.

    A row's split depends on its own key alone, so it stays as rows come and go. With `time` and `starts`,
    rows are split by time instead.

    Args:
        data: A table, a sequence of ids, an array of rows, or the path of a file or folder.
        id: What names each row: a column, several for a composite, or the values. Ids must not repeat.
        group: What keeps rows together. It is hashed in place of the id. Nest a list for a composite.
        group_pattern: A regular expression whose one capture group takes the group from the id.
        ratios: Each split's share, by name, summing to 1. The default is `{"train": 0.8, "val": 0.2}`.
        salt: An integer or text. Another salt chooses other members. The default is 0.
        lookalikes: Groups such as `P1` and `p01` are refused, unless they are `"new"` keys or the `"same"`.
        time: Each row's number, date or timestamp.
        starts: The first time of each later split, by name. Earlier rows are `train`.
        gap: Rows within this number or `timedelta` before a start are excluded.

    Raises:
        LeakError: Rows that belong together would be in different splits.
        SplitkeepError: A split comes out empty, or keys are missing, repeated or selected with this salt.

    >>> sk.split(range(1000))["val"]
    <Split 'val': 193 of 1,000 rows>
    """
    settings = settings_among(locals())
    asks_for_hash = ratios is not None or salt is not None
    asks_for_time = time is not None or starts is not None or gap is not None
    if asks_for_time and (asks_for_hash or time is None or starts is None):
        options = map(Option, ("ratios", "salt", "time", "starts", "gap"))
        raise SplitkeepError(Hint("Split either by hash ({}, {}) or by time ({} with {}, and {}).", *options))
    source = without_namesakes(open_data(data))
    reading = read_rows(
        source, bind(source, read_arguments(source, settings, time=time), None, Purpose.CREATE)
    )
    recipe, rows = reading.recipe, with_spellings(reading.rows, reading.recipe)
    refuse_split_folders(rows)
    if lookalikes == "error":
        refuse_twin_groups(rows)
    if asks_for_time:
        refuse_repeats(recipe, rows)
        names, periods = cut_by_time(reading.loaded.one_column("time"), starts, gap)
        return Splits(rows, names, by_time(rows, names, periods))
    rule = Rule(recipe.ratios, recipe.salt)
    return Splits(rows, rule.names, by_hash(rows, recipe, rule), rule.ratios)
