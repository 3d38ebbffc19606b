"""The roles that a key can play. A manifest pins the keys of each role apart."""

from dataclasses import dataclass

MAX_GROUPS = 64


@dataclass(frozen=True, order=True)
class Role:
    name: str
    """What a manifest stores it under."""
    setting: str
    """The argument that gives these keys."""
    noun: str
    """What a message calls them, if they have no column's name."""
    is_group: bool = False


ID = Role("id", "id", "id")
PATTERN = Role("pattern", "group_pattern", "group", is_group=True)
CONTENT = Role("content", "content", "content")
STEM = Role("stem", "companions", "file name")
COMPANION = Role("companion", "companions", "companion's name")
FILE_ROLES = {CONTENT, STEM, COMPANION}
"""The keys by which a row is known again under another id."""


def group_role(number: int) -> Role:
    """The role of a recipe's group, counting from 0."""
    return Role(f"group{number + 1}" if number else "group", "group", "group", is_group=True)


def spelling_role(group: Role) -> Role:
    """The role of a group's keys without their spelling."""
    return Role(f"{group.name}_form", "lookalikes", "group in any spelling")
