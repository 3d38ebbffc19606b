"""The roles that a key can play. A manifest pins the keys of each role apart."""


class Role(str):
    """It equals the name under which a manifest stores it."""

    setting: str
    """The argument that gives these keys."""
    noun: str
    """What a message calls them, if they have no column's name."""
    is_group: bool

    def __new__(cls, name: str, setting: str = "", noun: str = "", is_group: bool = False) -> "Role":
        role = super().__new__(cls, name)
        role.setting, role.noun, role.is_group = setting, noun, is_group
        return role

    @property
    def name(self) -> str:
        return str.__str__(self)


MAX_GROUPS = 64

ID = Role("id", "id", "id")
PATTERN = Role("pattern", "group_pattern", "group", is_group=True)
CONTENT = Role("content", "content", "content")
STEM = Role("stem", "companions", "file name")
COMPANION = Role("companion", "companions", "companion's name")


def group_role(number: int) -> Role:
    """The role of a recipe's group, counting from 0."""
    return Role(f"group{number + 1}" if number else "group", "group", "group", is_group=True)
