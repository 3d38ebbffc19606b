"""The flags of the stored settings, made from their descriptions."""

import inspect
from collections.abc import Callable, Iterator, Mapping
from typing import Annotated, Any

from splitkeep._base.errors import SplitkeepError
from splitkeep._cli.flags import flag
from splitkeep._cli.parsing import (
    parse_bins,
    parse_count,
    parse_gap,
    parse_pairs,
    parse_ratios,
    parse_salt,
    parse_sizes,
)
from splitkeep._core.any_of import any_of
from splitkeep._core.ratios import folds
from splitkeep._core.recipe import ARGUMENTS
from splitkeep._core.setting_kinds import (
    Bins,
    Columns,
    Count,
    Groups,
    SaltKind,
    Shares,
    Sizes,
    Switch,
    Texts,
    Threshold,
)
from splitkeep._core.settings import Setting
from splitkeep._core.time_kinds import Gap, Starts

Given = Mapping[str, Any]
"""What the command line holds, by parameter."""


class SettingFlags:
    """Marks a command's parameter as all the stored settings that a library call takes."""

    def __init__(self, call: Callable[..., object]) -> None:
        self._settings = [ARGUMENTS[name] for name in inspect.signature(call).parameters if name in ARGUMENTS]
        self.parameters = [parameter for setting in self._settings for parameter in _parameters(setting)]

    def read(self, given: Given) -> dict[str, Any]:
        values = {setting.name: _value(setting, given) for setting in self._settings}
        return {name: value for name, value in values.items() if value is not None}


def _parameters(setting: Setting) -> Iterator[inspect.Parameter]:
    name, kind, panel = setting.name, setting.kind, setting.topic and setting.topic.value

    def option(name: str, annotation: Any, help: str, placeholder: str | None) -> inspect.Parameter:
        declared = flag(help, placeholder, f"--{name.replace('_', '-')}", panel=panel)
        default = False if annotation is bool else None
        return inspect.Parameter(
            name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=Annotated[annotation, declared]
        )

    if isinstance(kind, Switch):
        yield option(f"no_{name}", bool, setting.help, None)
        return
    repeats = isinstance(kind, Columns | Groups | Texts)
    single = float if isinstance(kind, Threshold) else str
    yield option(name, list[str] | None if repeats else single | None, setting.help, setting.placeholder)
    if setting.can_be_off:
        yield option(f"no_{name}", bool, f"Turns off the --{name} that a folder gets by itself.", None)
    if isinstance(kind, Groups):
        yield option("composite_group", bool, "The --group columns form one group together.", None)
        yield option(
            "any_of", list[str] | None, "One kind of key in several columns, as in source,target.", "COLUMNS"
        )
    if isinstance(kind, Shares):
        yield option("folds", int | None, "Equal folds, in place of --ratios.", "N")
        yield option("test", float | None, "A share held out beside the folds.", "SHARE")


def _value(setting: Setting, given: Given) -> Any:
    text = given.get(setting.name)
    if given.get(f"no_{setting.name}"):
        if text:
            raise SplitkeepError(f"Pass either --{setting.name} or --no-{setting.name}.")
        return False
    match setting.kind:
        case Shares():
            return _ratios(text, given["folds"], given["test"])
        case Groups():
            return _groups(text or [], given["composite_group"], given["any_of"] or [])
        case _ if text is None or text == []:
            return None
        case Sizes():
            return parse_sizes(text)
        case Count():
            return parse_count(text, setting.name)
        case Starts():
            return parse_pairs(text.strip(", ").split(","), "--starts", "val=2024-06-01,test=2025-01-01")
        case Gap():
            return parse_gap(text)
        case Bins():
            return parse_bins(text)
        case SaltKind():
            return parse_salt(text)
    return text


def _groups(columns: list[str], are_one: bool, shared: list[str]) -> list[Any] | None:
    if are_one and len(columns) < 2:
        raise SplitkeepError("--composite-group joins several columns. Pass --group for each.")
    groups: list[Any] = [columns] if are_one else columns
    return [*groups, *(any_of(*names.split(",")) for names in shared)] or None


def _ratios(shares: str | None, fold_count: int | None, test: float | None) -> dict[str, float] | None:
    if fold_count is not None and shares is None:
        return folds(fold_count, test=test or 0.0)
    if fold_count is not None or test is not None:
        raise SplitkeepError(
            "Pass either --ratios train=0.8,test=0.2, or --folds 5 with or without --test 0.2."
        )
    return None if shares is None else parse_ratios(shares)
