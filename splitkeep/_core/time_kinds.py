"""The settings of a split by time, as JSON: numbers stay numbers, and dates are ISO text."""

import datetime
from collections.abc import Mapping
from typing import Any

import numpy as np

from splitkeep._base.errors import SplitkeepError
from splitkeep._base.hints import Hint, Option
from splitkeep._core.ratios import check_names
from splitkeep._core.setting_kinds import Kind
from splitkeep._core.timeline import Timeline
from splitkeep._core.times import Moment, plain_number

_MICROSECOND = datetime.timedelta(microseconds=1)


class Starts(Kind):
    """As they were passed, since only the column can say what a text such as `01092024` means."""

    def checked(self, name: str, given: Any) -> Any:
        if not isinstance(given, Mapping) or not given or "train" in given:
            raise SplitkeepError(
                Hint("{} is not allowed.", Option(name, given)),
                Hint(
                    "Pass the first time of each later split, as in {}.", Option(name, {"val": "2024-06-01"})
                ),
                "Earlier rows are 'train'.",
            )
        check_names(["train", *given])
        return {str(split): given[split] for split in sorted(given)}

    def to_json(self, value: Any) -> Any:
        return value and {split: _moment_to_json(start) for split, start in value.items()}

    def agree(self, stored: Any, given: Any) -> bool:
        def as_text(starts: Any) -> dict[str, str]:
            return {
                split: str(start).removesuffix("T00:00:00")
                for split, start in (self.to_json(starts) or {}).items()
            }

        return as_text(stored) == as_text(given)


class Gap(Kind):
    def from_json(self, name: str, stored: Any) -> Any:
        return stored["microseconds"] * _MICROSECOND if isinstance(stored, dict) else _number(stored)

    def to_json(self, value: Any) -> Any:
        span = value.astype("m8[us]").item() if isinstance(value, np.timedelta64) else value
        return (
            {"microseconds": span // _MICROSECOND}
            if isinstance(span, datetime.timedelta)
            else plain_number(span)
        )

    def agree(self, stored: Any, given: Any) -> bool:
        return bool(self.to_json(stored) == self.to_json(given))


class Periods(Kind):
    """A `Timeline`."""

    def from_json(self, name: str, stored: Any) -> Any:
        (first, _), *later = stored["starts"]
        check_names([first, *dict(later)])
        gap = None if stored["gap"] is None else Gap().from_json(name, stored["gap"])
        return Timeline({split: _moment_from_json(start) for split, start in later}, gap, first)

    def to_json(self, value: Any) -> Any:
        later = [[split, _moment_to_json(start)] for split, start in value.starts.items()]
        return {"starts": [[value.first, None], *later], "gap": Gap().to_json(value.gap)}


def _moment_to_json(moment: Any) -> Any:
    if isinstance(moment, np.datetime64):
        moment = moment.astype("M8[us]").item()
    if isinstance(moment, datetime.date):
        return moment.isoformat()
    return moment if isinstance(moment, str) else plain_number(moment)


def _moment_from_json(stored: Any) -> Moment:
    if not isinstance(stored, str):
        return _number(stored)
    return (datetime.datetime if "T" in stored else datetime.date).fromisoformat(stored)


def _number(stored: Any) -> int | float:
    if (number := plain_number(stored)) is None:
        raise TypeError(stored)
    return number
