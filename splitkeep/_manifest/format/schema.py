"""What each format can hold. This is the file's schema, written down apart from any class.

What a released format lists here never changes. Format 1's fields are always written. A later format's are
left out at their defaults, so a manifest has the lowest format that can hold it.
"""

from dataclasses import dataclass
from typing import Any

from splitkeep._base.errors import ManifestError
from splitkeep._base.wording import brief
from splitkeep._core.recipe import SETTINGS, Recipe
from splitkeep._core.roles import (
    COMPANION,
    CONTENT,
    ID,
    MAX_GROUPS,
    PATTERN,
    STEM,
    Role,
    group_role,
    spelling_role,
)
from splitkeep._core.settings import Setting


@dataclass(frozen=True)
class Additions:
    """What one format adds to the one before it."""

    header: tuple[str, ...]
    recipe: tuple[str, ...]
    roles: tuple[Role, ...]


_GROUPS = (PATTERN, *map(group_role, range(MAX_GROUPS)))

FORMATS = {
    1: Additions(
        header=(
            "format",
            "digest",
            "revision",
            "splits",
            "recipes",
            "metadata",
            "tally",
            "numbering",
            "forgotten",
        ),
        recipe=(
            "weights",
            "salt",
            "id",
            "group",
            "group_pattern",
            "stratify",
            "bins",
            "bin_edges",
            "label_separator",
            "content",
            "row_numbers",
        ),
        roles=(ID, *_GROUPS, CONTENT, STEM),
    ),
    2: Additions(
        header=(),
        recipe=(
            "include",
            "exclude",
            "companions",
            "layout",
            "lookalikes",
            "sizes",
            "min_per_class",
            "near",
            "similarity",
            "fixed",
            "time",
            "starts",
            "gap",
            "timeline",
            "id_is_digest",
        ),
        roles=(COMPANION, *map(spelling_role, _GROUPS)),
    ),
}
NEWEST = max(FORMATS)
MAX_KEYS = 200_000_000

Header = dict[str, Any]
"""All of a manifest but its keys, as JSON."""
Pieces = list[bytes | memoryview]
"""A file's bytes. To join them would take as long as to write them."""

HEADER_FORMATS = {name: number for number, added in FORMATS.items() for name in added.header}
RECIPE_FORMATS = {name: number for number, added in FORMATS.items() for name in added.recipe}
ROLE_FORMATS = {role: number for number, added in FORMATS.items() for role in added.roles}

_ROLES = {role.name: role for role in ROLE_FORMATS}


class Damage(Exception):
    """What is wrong with a file."""


def require(holds: object, fault: str) -> None:
    if not holds:
        raise Damage(fault)


def check_format(version: object) -> None:
    if type(version) is int and version > NEWEST:
        raise ManifestError(
            f"has format {version}, which is newer than this release's format {NEWEST}. Upgrade splitkeep."
        )
    require(
        type(version) is int and version in FORMATS, "it has no format version, so it may be another file"
    )


def role_named(name: str) -> Role:
    require(name in _ROLES, f"it has a table of {brief(name)}")
    return _ROLES[name]


def written_settings(recipe: Recipe) -> list[Setting]:
    """In the order that they are written."""
    settings = {setting.field: setting for setting in SETTINGS.values()}
    return [
        settings[name]
        for name, since in RECIPE_FORMATS.items()
        if since == 1 or recipe.value(settings[name]) != settings[name].default
    ]


def format_of_field(field: str, value: Any) -> int:
    """The first format in which a recipe's field can have this value. Format 2 lets two more hold objects."""
    has_objects = any(isinstance(item, dict) for item in (value if field == "group" else [value]))
    return 2 if field in ("group", "bins") and has_objects else RECIPE_FORMATS.get(field, 1)
