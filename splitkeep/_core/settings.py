"""What there is to say about a setting. `Recipe` says it once for each, and all other code reads it there."""

import dataclasses
from dataclasses import dataclass, replace
from enum import Enum
from typing import Any

from splitkeep._core.setting_kinds import Kind


class Change(Enum):
    """How a later call may differ from the stored value."""

    NEVER = "never"
    ADD = "with amend=True, by adding a link"
    REPLACE = "with amend=True"
    FREELY = "freely"
    LEARNED = "no call passes it: reading the data sets it"


class Topic(Enum):
    """The heading that a setting stands under in the help."""

    KEYS = "What names a row"
    PLACING = "How rows are placed"
    TIME = "Splitting by time"
    FOLDERS = "Reading a folder"


@dataclass(frozen=True)
class Setting:
    kind: Kind
    change: Change
    topic: Topic | None = None
    placeholder: str | None = None
    """What stands for its value in the help."""
    help: str = ""
    can_be_off: bool = False
    """Whether `False` turns off a default that the data would bring."""
    name: str = ""
    """The argument's name, which is the field's unless it is given."""
    field: str = ""
    default: Any = None


def described(default: Any, setting: Setting) -> Any:
    """A dataclass field that carries its description."""
    return dataclasses.field(default_factory=lambda: default, metadata={"setting": (default, setting)})


def settings_of(recipe_class: type) -> dict[str, Setting]:
    """The descriptions, by argument name."""
    settings = []
    for field in dataclasses.fields(recipe_class):
        default, setting = field.metadata["setting"]
        settings.append(replace(setting, name=setting.name or field.name, field=field.name, default=default))
    return {setting.name: setting for setting in settings}
