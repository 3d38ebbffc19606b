"""How a call's settings make a recipe, or meet the stored one."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NoReturn

from splitkeep._base.errors import SplitkeepError
from splitkeep._base.hints import Hint, Option
from splitkeep._base.wording import few
from splitkeep._core.ratios import weights_of
from splitkeep._core.recipe import SETTINGS, Recipe
from splitkeep._core.settings import Change, Setting


def new_recipe(given: Mapping[str, Any]) -> Recipe:
    if "starts" in given and "ratios" in given:
        raise SplitkeepError(Hint("Split by time either at {} or in {}.", Option("starts"), Option("ratios")))
    if "sizes" in given or "starts" in given:
        given = {"ratios": weights_of({"train": 1}), **given}
    return Recipe(**{SETTINGS[name].field: value for name, value in given.items()})


def meet(recipe: Recipe, given: Mapping[str, Any], amend: bool) -> Recipe:
    """The recipe under a later call's settings. What is left out stays; what differs is an error."""
    changes = {}
    for name, value in given.items():
        setting = SETTINGS[name]
        value = setting.kind.completed(recipe.value(setting), value)
        if setting.kind.agree(recipe.value(setting), value):
            continue
        is_allowed = setting.change is Change.FREELY or (amend and _can_amend(recipe, setting, value))
        if not is_allowed:
            _refuse(recipe, setting, value)
        changes[setting.field] = value
    return replace(recipe, **changes)


def refuse_contradictions(recipe: Recipe) -> None:
    if both := [name for name in recipe.sizes or () if recipe.weights.get(name)]:
        raise SplitkeepError(
            Hint("Both {} and {} name {}.", Option("sizes"), Option("ratios"), few(both)),
            "Give the shares of the other splits alone, summing to 1.",
        )
    if recipe.time is None and (recipe.starts is not None or recipe.gap is not None):
        raise SplitkeepError(
            Hint("{} and {} cut by {}. Pass that too.", Option("starts"), Option("gap"), Option("time"))
        )
    for name in ("stratify", "sizes", "fixed") if recipe.time else ():
        if getattr(recipe, name) is not None:
            raise SplitkeepError(
                Hint(
                    "With {}, a row's time alone chooses its split, so {} cannot be met.",
                    Option("time"),
                    Option(name),
                ),
                "Leave one of them out.",
            )
    if recipe.min_per_class is not None and recipe.stratify is None:
        raise SplitkeepError(
            Hint("{} counts the classes of {}. Pass that too.", Option("min_per_class"), Option("stratify"))
        )


def _can_amend(recipe: Recipe, setting: Setting, value: Any) -> bool:
    if setting.change is Change.ADD:  # where groups are the ids, one more would change what names a row
        has_ids = recipe.id is not None or not recipe.group
        return has_ids and setting.kind.adds_to(recipe.value(setting), value)
    return setting.change is Change.REPLACE


def _refuse(recipe: Recipe, setting: Setting, value: Any) -> NoReturn:
    given = Option(setting.name, False if value is None else setting.kind.as_passed(value))
    stored = Option(setting.name, recipe.as_passed(setting))
    way_out = Hint("or freeze to a new file to start again.")
    if _can_amend(recipe, setting, value):
        way_out = Hint("or pass {} to record the change.", Option("amend", True))
    raise SplitkeepError(
        Hint("{} differs from the manifest's {}. Leave it out to use the stored one,", given, stored),
        way_out,
    )
