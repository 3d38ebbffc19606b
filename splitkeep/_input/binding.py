"""Step two: settles the recipe, and what each of its settings reads. Polars and Spark bind the same way."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

from splitkeep._base.errors import SplitkeepError
from splitkeep._base.hints import Hint, Option
from splitkeep._core.meeting import meet, new_recipe, refuse_contradictions
from splitkeep._core.recipe import ARGUMENTS, Recipe
from splitkeep._core.roles import CONTENT, Role
from splitkeep._core.setting_kinds import ColumnNames, Columns, match_groups
from splitkeep._input.arguments import Arguments, Fields, names_of
from splitkeep._input.datasets import goes_by_files
from splitkeep._input.files.file import File
from splitkeep._input.folders.rows import FOLDER_COLUMNS, Folder, folder_defaults
from splitkeep._input.opening import Listed, Source
from splitkeep._input.purpose import Purpose

_DECIDING = ("fixed", "time")
_NOT_NEEDED_TO_LOOK_UP = {"stratify", "near", *_DECIDING}
_COLUMN_SETTINGS = [setting for setting in ARGUMENTS.values() if isinstance(setting.kind, Columns)]


@dataclass(frozen=True, eq=False)
class Binding:
    recipe: Recipe
    purpose: Purpose
    fields: dict[str, Fields]
    """What each setting reads: what the call passed, or else the stored columns."""
    groups: dict[Role, Fields]
    optional: frozenset[str] = frozenset()
    """The settings that are dropped if the data lacks their columns."""
    is_new_dataset: bool = False
    """Whether the data's files name its rows, where no manifest says so yet."""
    is_list: bool = False
    """Whether the data is bare ids."""
    may_add_near: bool = False
    """Whether a folder of images gets `near` by default."""
    times_are_ids: bool = False
    """Whether times stand in for ids that the data lacks, which they can where nothing is pinned."""
    may_name_by_values: bool = True
    """Whether a table with no id goes by all its columns, which only a manifest or an audit can record."""

    @property
    def needs_naming(self) -> bool:
        """Whether a new recipe has nothing to name rows by. Under a time, a group cannot name them."""
        if self.purpose is not Purpose.CREATE or self.recipe.id is not None or self.is_list:
            return False
        if "content" in self.fields and not self.groups:
            return True
        is_timed = "time" in self.fields
        return self.may_name_by_values and not self.times_are_ids and (is_timed or not self.groups)

    @property
    def unbound_links(self) -> list[Role]:
        """The recipe's links that were given as values, which this call does not repeat."""
        roles = [role for role in self.recipe.group_columns if role not in self.groups]
        return [*roles, CONTENT] if self.recipe.content and "content" not in self.fields else roles

    @property
    def unbound_claims(self) -> list[str]:
        """The same for the settings that demand a split for a row."""
        return [name for name in _DECIDING if getattr(self.recipe, name) and name not in self.fields]

    def column_names(self, *, optional: bool, but: Collection[str] = ()) -> list[str]:
        """`but` are settings whose columns are left out."""
        settings = (name for name in self.fields if (name in self.optional) == optional and name not in but)
        read = [self.fields[name] for name in settings]
        if not optional:
            read += self.groups.values()
        return list(dict.fromkeys(field for field in chain(*read) if isinstance(field, str)))


def bind(source: Source, arguments: Arguments, stored: Recipe | None, purpose: Purpose) -> Binding:
    """`stored` is None for a new manifest, or a call that has none."""
    defaults: dict[str, Any] = {}
    is_new_dataset = stored is None and goes_by_files(source, arguments.settings, arguments.fields)
    if isinstance(source, Folder) or is_new_dataset:
        _refuse_other_ids(arguments)
        defaults = folder_defaults(arguments.settings) if stored is None else {}
    elif isinstance(source, File) and stored is None:
        defaults = _file_defaults(source, arguments)
    if stored is not None and stored.id_is_digest:
        arguments = _content_as_id(stored, arguments)
    if stored is None:
        recipe = new_recipe(defaults | arguments.by_name(source))
    else:
        recipe = meet(stored, arguments.settings, amend=purpose is Purpose.AMEND)
    refuse_contradictions(recipe)
    is_list = _is_list(source, arguments, recipe)
    binding = bind_columns(recipe, arguments, purpose, has_columns=not is_list)
    may_add_near = (
        purpose in (Purpose.CREATE, Purpose.AMEND) and not recipe.near and "near" not in arguments.settings
    )
    binding = replace(binding, is_new_dataset=is_new_dataset, may_add_near=may_add_near, is_list=is_list)
    if isinstance(source, Folder):
        # Whatever the recipe calls them, a folder's ids and contents are its files.
        own = {name: columns for name, columns in FOLDER_COLUMNS.items() if getattr(recipe, name)}
        binding = replace(binding, fields=binding.fields | own | arguments.fields)
    optional = _NOT_NEEDED_TO_LOOK_UP if purpose.only_looks_up else defaults.keys() & {"stratify"}
    binding = replace(binding, optional=frozenset(optional - arguments.fields.keys()))
    groups_are_the_ids = recipe.id is None and not is_list
    if groups_are_the_ids or not purpose.only_looks_up:
        _refuse_unbound(binding)
    return binding


def bind_columns(recipe: Recipe, arguments: Arguments, purpose: Purpose, has_columns: bool = True) -> Binding:
    """What the call passed stands for the stored columns, even under other names."""

    def can_read(names: ColumnNames | None) -> bool:
        return has_columns and names is not None and None not in names

    stored = {setting.name: recipe.value(setting) for setting in _COLUMN_SETTINGS}
    fields = {name: names for name, names in stored.items() if can_read(names)} | arguments.fields
    places = match_groups(recipe.group, tuple(map(names_of, arguments.groups)), may_be_renamed=True)
    groups = {}
    for (role, names), place in zip(recipe.group_columns.items(), places, strict=True):
        if place is not None:
            groups[role] = arguments.groups[place]
        elif can_read(names):
            groups[role] = names
    return Binding(recipe, purpose, fields, groups)


def _file_defaults(file: File, arguments: Arguments) -> dict[str, Any]:
    defaults = {name: (column,) for name, column in file.default_settings().items()}
    if "time" in arguments.settings:
        defaults.pop("stratify", None)
    return defaults


def _content_as_id(stored: Recipe, arguments: Arguments) -> Arguments:
    """A call that repeats the `content` which named the rows. Of that, the recipe links only by the files."""
    given, names = arguments.settings.get("content"), stored.id or ()
    if given is None or len(given) != len(names) or not Columns().agree(names, given):
        return arguments
    settings = {name: value for name, value in arguments.settings.items() if name != "content"}
    fields = dict(arguments.fields)
    fields["id"] = fields.pop("content")
    if stored.content is not None and len(stored.content) == len(names):
        fields["content"] = fields["id"]
    return replace(arguments, settings=settings, fields=fields)


def _is_list(source: Source, arguments: Arguments, recipe: Recipe) -> bool:
    """Whether the data is bare ids. A text file is not, if the call or the manifest names columns of it."""
    if not isinstance(source, File):
        return isinstance(source, Listed)
    if arguments.column_names:
        return False
    id_columns = recipe.id or chain(*recipe.group)
    return source.is_list([name for name in id_columns if name is not None])


def _refuse_other_ids(arguments: Arguments) -> None:
    if arguments.settings.get("id", FOLDER_COLUMNS["id"]) != FOLDER_COLUMNS["id"]:
        raise SplitkeepError(
            Hint(
                "A file's id is its path within the folder, which survives a move. Leave {} out.",
                Option("id"),
            )
        )


def _refuse_unbound(binding: Binding) -> None:
    for role in binding.unbound_links:
        raise SplitkeepError(
            f"The manifest keeps rows with the same {role.noun} together, and this call does not say what "
            f"each row's {role.noun} is.",
            Hint("Pass {} again.", Option(role.setting)),
        )
    lacks_near = binding.recipe.near and "near" not in binding.fields
    unbound = [*binding.unbound_claims, "near"] if lacks_near else binding.unbound_claims
    for name in () if binding.purpose.only_looks_up else unbound:
        raise SplitkeepError(
            Hint("The manifest got {} as values, which this call lacks. Pass it again.", Option(name))
        )
