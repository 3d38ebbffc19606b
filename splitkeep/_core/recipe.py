"""The settings of a split, each described once."""

from dataclasses import dataclass
from typing import Any, Literal

from splitkeep._base.hashing import Salt
from splitkeep._core.classes import Binning
from splitkeep._core.ratios import DEFAULT_RATIOS, Weights, ratios_of, weights_of
from splitkeep._core.roles import COMPANION, CONTENT, PATTERN, STEM, Role, group_role, spelling_role
from splitkeep._core.setting_kinds import (
    Bins,
    ColumnNames,
    Columns,
    Count,
    Edges,
    Groups,
    Kind,
    Lookalikes,
    SaltKind,
    Shares,
    Sizes,
    Switch,
    Text,
    TextOrOff,
    Texts,
    Threshold,
    columns_title,
)
from splitkeep._core.settings import Change, Setting, Topic, described, settings_of
from splitkeep._core.time_kinds import Gap, Periods, Starts
from splitkeep._core.timeline import Timeline

_KEYS, _PLACING, _TIME, _FOLDERS = Topic.KEYS, Topic.PLACING, Topic.TIME, Topic.FOLDERS


@dataclass(frozen=True)
class Recipe:
    """How a manifest's rows are read and placed."""

    weights: Weights = described(
        weights_of(DEFAULT_RATIOS),
        Setting(
            Shares(),
            Change.REPLACE,
            _PLACING,
            "SHARES",
            "Each split's share, as in train=0.8,val=0.1,test=0.1.",
            name="ratios",
        ),
    )
    salt: Salt = described(
        0, Setting(SaltKind(), Change.NEVER, _PLACING, "TEXT", "Another salt chooses other members.")
    )
    id: ColumnNames | None = described(
        None,
        Setting(Columns(), Change.NEVER, _KEYS, "COLUMN", "Names each row. Repeat it for a composite id."),
    )
    """None where the groups are the only keys."""
    id_is_digest: bool = described(False, Setting(Switch(), Change.LEARNED))
    """Whether a row is named by a digest of its values in the columns of `id`, which equal rows share."""
    group: tuple[ColumnNames, ...] = described(
        (),
        Setting(
            Groups(),
            Change.ADD,
            _KEYS,
            "COLUMN",
            "Rows with the same value stay together. Repeat it to keep each whole.",
        ),
    )
    group_pattern: str | None = described(
        None,
        Setting(
            Text(), Change.ADD, _KEYS, "REGEX", "Takes the group from the id, by its one pair of parentheses."
        ),
    )
    stratify: ColumnNames | None = described(
        None,
        Setting(
            Columns(),
            Change.NEVER,
            _PLACING,
            "COLUMN",
            "The classes to balance. Repeat it for a joint class.",
            can_be_off=True,
        ),
    )
    bins: Binning | dict[str, Binning] | None = described(
        None,
        Setting(
            Bins(),
            Change.NEVER,
            _PLACING,
            "BINS",
            "Balances ranges of numbers: a count, edges as in 18,65, or age=4 for one column.",
        ),
    )
    bin_edges: tuple[float, ...] | dict[str, tuple[float, ...]] | None = described(
        None, Setting(Edges(), Change.LEARNED)
    )
    label_separator: str | None = described(
        None,
        Setting(
            Text(), Change.NEVER, _PLACING, "TEXT", "A cell holds several labels, with this between them."
        ),
    )
    content: ColumnNames | None = described(
        None,
        Setting(
            Columns(),
            Change.ADD,
            _KEYS,
            "COLUMN",
            "File paths or texts. Identical ones stay together.",
            can_be_off=True,
        ),
    )
    row_numbers: bool = described(
        True,
        Setting(
            Switch(),
            Change.FREELY,
            _KEYS,
            None,
            "Ids that count up from 0 or 1 are real ids, not row numbers.",
        ),
    )
    lookalikes: Literal["same"] | None = described(
        None,
        Setting(
            Lookalikes(),
            Change.FREELY,
            _KEYS,
            "new|same",
            "Keys such as P1 and p01 are different keys (new), or one group (same).",
        ),
    )
    sizes: dict[str, int] | None = described(
        None,
        Setting(
            Sizes(),
            Change.REPLACE,
            _PLACING,
            "ROWS",
            "Rows for some splits, as in test=500. The rest go by --ratios.",
        ),
    )
    min_per_class: int | None = described(
        None,
        Setting(
            Count(), Change.REPLACE, _PLACING, "N", "Each held-out split gets this many rows of each class."
        ),
    )
    near: ColumnNames | None = described(
        None,
        Setting(
            Columns(),
            Change.ADD,
            _KEYS,
            "COLUMN",
            "Image paths, texts or vectors. Near-duplicates stay together.",
            can_be_off=True,
        ),
    )
    similarity: float | None = described(
        None,
        Setting(
            Threshold(),
            Change.REPLACE,
            _KEYS,
            "SHARE",
            "How alike near rows are: 0.6 by default, and the cosine for vectors.",
        ),
    )
    fixed: ColumnNames | None = described(
        None,
        Setting(
            Columns(),
            Change.ADD,
            _PLACING,
            "COLUMN",
            "Names a split for some rows, and is empty for the rest.",
        ),
    )
    time: ColumnNames | None = described(
        None, Setting(Columns(), Change.NEVER, _TIME, "COLUMN", "Each row's number, date or timestamp.")
    )
    starts: dict[str, Any] | None = described(
        None,
        Setting(
            Starts(),
            Change.NEVER,
            _TIME,
            "TIMES",
            "Each later split's first time, as in val=2024-06-01. Or use --ratios.",
        ),
    )
    gap: Any = described(
        None,
        Setting(
            Gap(), Change.NEVER, _TIME, "SPAN", "Leaves out the rows just before each start, as in 7d or 12h."
        ),
    )
    timeline: Timeline | None = described(None, Setting(Periods(), Change.LEARNED))
    include: tuple[str, ...] = described(
        (),
        Setting(
            Texts(),
            Change.REPLACE,
            _FOLDERS,
            "GLOB",
            "Only the files that match are rows. Repeat it for more.",
        ),
    )
    exclude: tuple[str, ...] = described(
        (),
        Setting(
            Texts(), Change.REPLACE, _FOLDERS, "GLOB", "The files that match are no rows. Repeat it for more."
        ),
    )
    companions: str | Literal[False] | None = described(
        None,
        Setting(
            TextOrOff(),
            Change.REPLACE,
            _FOLDERS,
            "REGEX",
            "Files are one example if its one pair of parentheses finds the same.",
            can_be_off=True,
        ),
    )
    layout: Any = described(None, Setting(Kind(), Change.LEARNED))
    """How a folder's files pair up, as the first freeze found it."""

    @property
    def ratios(self) -> dict[str, float]:
        return ratios_of(self.weights)

    @property
    def split_names(self) -> tuple[str, ...]:
        return tuple(
            dict.fromkeys(
                [*self.weights, *(self.sizes or ()), *(self.timeline.names if self.timeline else ())]
            )
        )

    @property
    def group_columns(self) -> dict[Role, ColumnNames]:
        return {group_role(number): names for number, names in enumerate(self.group)}

    @property
    def group_names(self) -> dict[Role, str]:
        """The role that each group is pinned under, and what to call it."""
        names = {role: columns_title(columns) for role, columns in self.group_columns.items()}
        return names if self.group_pattern is None else names | {PATTERN: self.group_pattern}

    @property
    def link_roles(self) -> set[Role]:
        """The roles that can link rows under this recipe."""
        optional = {CONTENT: self.content, COMPANION: self.companions or self.layout}
        spellings = map(spelling_role, self.group_names if self.lookalikes else ())
        return {*self.group_names, *spellings, STEM, *(role for role, setting in optional.items() if setting)}

    @property
    def column_names(self) -> list[str]:
        """The columns that say which rows belong together, and their classes."""
        read = (self.id, *self.group, self.content, self.near, self.time, self.stratify)
        return [name for names in read for name in names or () if name is not None]

    def targets(self, rows: int) -> dict[str, float] | None:
        """The share of so many rows that each split should have. A split by time has no target."""
        if self.timeline is not None:
            return None
        sized = {name: size / max(rows, 1) for name, size in (self.sizes or {}).items()}
        rest = max(1 - sum(sized.values()), 0)
        return {name: share * rest for name, share in self.ratios.items()} | sized

    def value(self, setting: Setting) -> Any:
        return getattr(self, setting.field)

    def as_passed(self, setting: Setting) -> Any:
        """As a call would pass it. One that was given as values is `"(values)"`."""
        return setting.kind.as_passed(self.value(setting))


SETTINGS = settings_of(Recipe)
ARGUMENTS = {name: setting for name, setting in SETTINGS.items() if setting.change is not Change.LEARNED}
"""The settings that a call can pass."""
