"""Whatever happens to the data and the manifest, nobody moves and no unit crosses."""

import shutil
import tempfile
from pathlib import Path

import polars as pl
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule
from near_samples import sentence

import splitkeep as sk

people, sites, labels = st.integers(0, 25), st.integers(0, 200), st.sampled_from(["a", "b", None])
new_rows = st.lists(st.tuples(people, sites, labels), min_size=1, max_size=6)
picks = st.integers(0, 1000)
SCHEMA = {"id": pl.String, "person": pl.Int64, "site": pl.Int64, "label": pl.String}
SETTINGS = [
    {"stratify": "label"},
    {"stratify": "label", "sizes": {"held": 3}, "min_per_class": 1},
    {"stratify": "label", "fixed": "fixed"},
    {"stratify": "label", "group": sk.any_of("person", "partner")},
    {"time": "site", "starts": {"val": 5, "test": 8}},
    {"near": "text"},
]


class History(RuleBasedStateMachine):
    @initialize(suffix=st.sampled_from([".json", ".parquet"]), settings=st.sampled_from(SETTINGS))
    def start(self, suffix, settings):
        self.settings = settings
        self.folder = tempfile.TemporaryDirectory()
        self.path = Path(self.folder.name, "splits").with_suffix(suffix)
        self.rows, self.deleted, self.placed, self.count = {}, {}, {}, 0
        self.groups = [settings.get("group", "person")]
        self.rows |= self.named([(n, n, "ab"[n % 2]) for n in range(10)])
        sk.freeze(self.path, self.table(), id="id", **({"group": "person"} | settings))

    def teardown(self):
        if hasattr(self, "folder"):
            self.folder.cleanup()

    def named(self, rows):
        self.count += len(rows)
        return {f"r{self.count - n}": row for n, row in enumerate(rows)}

    def table(self, extra=()):
        rows = [(key, *row) for key, row in (self.rows | dict(extra)).items()]
        site = pl.col("site")
        return pl.DataFrame(rows, SCHEMA, orient="row").with_columns(
            fixed=pl.when(site % 7 == 3).then(pl.lit("val")).when(site % 7 == 5).then(pl.lit("train")),
            partner=pl.when(site > 150).then(site % 26),
            text=pl.Series([sentence(row[2] % 40) for row in rows]),
        )

    def pick(self, number):
        return list(self.rows)[number % len(self.rows)]

    def freeze(self, path=None, extra=(), **settings):
        path = path or self.path
        before = path.read_bytes()
        try:
            return sk.freeze(path, self.table(extra), **settings)
        except sk.LeakError:
            assert path.read_bytes() == before
            return sk.freeze(path, self.table(extra), on_conflict="exclude", **settings)

    @rule(rows=new_rows)
    def add(self, rows):
        self.rows |= self.named(rows)
        self.freeze()

    @precondition(lambda self: len(self.rows) > 3)
    @rule(number=picks)
    def delete(self, number):
        key = self.pick(number)
        self.deleted[key] = self.rows.pop(key)
        self.freeze()

    @rule()
    def bring_back(self):
        self.rows, self.deleted = self.rows | self.deleted, {}
        self.freeze()

    @rule(number=picks, label=labels)
    def relabel(self, number, label):
        self.rows[self.pick(number)] = (*self.rows[self.pick(number)][:2], label)
        self.freeze()

    @rule(number=picks, person=people)
    def regroup(self, number, person):
        self.rows[self.pick(number)] = (person, *self.rows[self.pick(number)][1:])
        self.freeze()

    @rule(random=st.randoms())
    def reorder(self, random):
        self.rows = dict(random.sample(list(self.rows.items()), len(self.rows)))
        before = self.path.read_bytes()
        self.freeze()
        assert self.path.read_bytes() == before

    @rule(val=st.sampled_from([0, 0.2, 0.5]), test=st.sampled_from([0, 0.3]))
    def amend_ratios(self, val, test):
        self.freeze(ratios={"train": 1 - val - test, "val": val, "test": test}, amend=True)

    @rule()
    def amend_groups(self):
        self.groups = [self.groups[0], "site"]
        self.freeze(group=self.groups, amend=True)

    @rule(ours=new_rows, theirs=new_rows)
    def merge(self, ours, theirs):
        base, branch = (
            Path(shutil.copy(self.path, self.path.with_stem(name))) for name in ("base", "branch")
        )
        ours, theirs = self.named(ours), self.named(theirs)
        self.note(self.freeze(self.path, ours))
        self.note(self.freeze(branch, theirs))
        self.rows |= ours | theirs
        try:
            sk.merge(self.path, branch, self.path, base=base)
            self.freeze()  # only the rows can show the leaks between what the branches added
        except sk.LeakError:
            sk.merge(self.path, branch, self.path, base=base, data=self.table(), on_conflict="exclude")

    @precondition(lambda self: len({row[0] for row in self.rows.values()}) > 3)
    @rule(number=picks)
    def forget(self, number):
        person = self.rows[self.pick(number)][0]
        theirs = [key for key, row in self.rows.items() if row[0] == person]
        whom = {"groups": {"person": [person]}} if self.groups[0] == "person" else {"ids": theirs}
        sk.forget(self.path, self.table(), **whom)
        for key in theirs:
            del self.rows[key]
            assert sk.read_manifest(self.path).lookup([key], unknown="exclude").tolist() == [None]

    def note(self, splits):
        for name, split in splits.items():
            assert all(self.placed.setdefault(key, name) == name for key in split.ids)

    @invariant()
    def nobody_moves_and_no_unit_crosses(self):
        splits = sk.load(self.path, self.table())
        self.note(splits)
        rows = self.table().with_columns(split=pl.Series(splits.column().tolist(), dtype=pl.String))
        placed = rows.drop_nulls("split")
        for group in [*self.groups, *(["text"] if "near" in self.settings else [])]:
            keys = placed.unpivot(
                group if isinstance(group, str) else list(group), index="split"
            ).drop_nulls()
            assert keys.group_by("value").agg(pl.col("split").n_unique())["split"].le(1).all()
        if "fixed" in self.settings:
            assert placed.filter(pl.col("fixed") != pl.col("split")).is_empty()
        if "time" in self.settings:
            assert placed.filter(pl.col("split") == "train", pl.col("site") >= 5).is_empty()
        assert sk.read_manifest(self.path).lookup(rows["id"]).tolist() == rows["split"].to_list()


TestHistory = History.TestCase
TestHistory.settings = settings(max_examples=60, stateful_step_count=20)
