"""Finds new ids that are vanished ones after an edit, such as another root, folder name or extension.

An id is cut into tokens. Some tokens are its frame (`photos`, `cat`, `jpg`), and the others its core. Ids
with one core are paired, and the change of frame between them is an edit. An edit that explains nearly all
the ids of a frame is no accident.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import chain
from pathlib import PurePosixPath
from typing import NamedTuple

import polars as pl

Pair = tuple[str, str]
Tokens = tuple[str, ...]

_TOKEN = re.compile(r"\d{4}-\d\d-\d\d|\d+|[^\W\d_]+")
_FEW, _MANY = 3, 10
"""So many pairs are evidence if they are most of what changed, and so many in any case."""
_LOPSIDED = 4
_COUNTER_DIGITS = 6
_ANCHORS, _FEWEST_ANCHORS = 500, 30
_MOST_IDS = 5000


def edited(vanished: pl.Series, stayed: pl.Series, new: pl.Series, all_are_here: bool) -> list[Pair]:
    """The (old, new) pairs that are found. Unless `all_are_here`, an absent id need not be gone."""
    if min(len(vanished), len(new)) < _FEW:
        return []
    gone, kept, came = (list(map(_Id.of, ids)) for ids in _thinned(vanished, stayed, new))
    for frame_tokens in (_lopsided(gone, came) | _lopsided(gone + kept, came), _common(gone + kept, came)):
        by_frame = partial(_by_frame, frame_tokens=frame_tokens)
        if pairs := _Sides(by_frame(gone), by_frame(kept), by_frame(came), all_are_here).pairs():
            return pairs
    return []


class _Id(NamedTuple):
    text: str
    tokens: Tokens

    @staticmethod
    def of(text: str) -> "_Id":
        """A word counts once, since a file is often named after its folder."""
        tokens = _TOKEN.findall(text)
        return _Id(
            text,
            tuple(token for at, token in enumerate(tokens) if token[0].isdigit() or token not in tokens[:at]),
        )


_Frames = dict[Tokens, dict[Tokens, str]]
"""Ids by frame, and then by core."""


@dataclass(frozen=True)
class _Sides:
    vanished: _Frames
    stayed: _Frames
    new: _Frames
    all_are_here: bool

    def pairs(self) -> list[Pair]:
        certain: list[Pair] = []
        likely: list[Pair] = []
        for (before, after), cores in self._shared_cores().items():
            old, new = self.vanished[before], self.new[after]
            if len(cores) < max(_FEW, 0.8 * min(len(old), len(new))):
                continue
            found = [(old[core], new[core]) for core in cores]
            if self._only_counts_on(before, after, cores) or self._is_numbered_anew(cores, found):
                continue
            # Where folders share their files' names, only a whole folder under a new name is evidence.
            is_whole = len(cores) >= 0.95 * max(len(old), len(new)) and before not in self.stayed
            if len(cores) >= _MANY and (self._name_rows(cores) or (is_whole and self.all_are_here)):
                certain += found
            elif self._name_rows(cores):
                likely += found
        changed = min(sum(map(len, side.values())) for side in (self.vanished, self.new))
        return _once_each(certain + likely) if certain or 2 * len(likely) > changed else []

    @cached_property
    def _pinned_cores(self) -> Counter[Tokens]:
        return Counter(core for side in (self.vanished, self.stayed) for ids in side.values() for core in ids)

    def _name_rows(self, cores: list[Tokens]) -> bool:
        """Whether most of these cores are those of one pinned id alone."""
        return 2 * sum(self._pinned_cores[core] == 1 for core in cores) > len(cores)

    def _only_counts_on(self, before: Tokens, after: Tokens, cores: list[Tokens]) -> bool:
        """The next day's rows of the same stores are new rows, but a name under another label is not."""
        removed, added = Counter(before) - Counter(after), Counter(after) - Counter(before)
        only_numbers_differ = bool(removed and added) and all(token[0].isdigit() for token in removed | added)
        pinned_with_it = sum(len(side.get(after, ())) for side in (self.vanished, self.stayed))
        is_relabelled = (
            self.all_are_here and _LOPSIDED * pinned_with_it >= len(cores) and self._name_rows(cores)
        )
        return only_numbers_differ and not is_relabelled

    def _is_numbered_anew(self, cores: list[Tokens], pairs: list[Pair]) -> bool:
        """A batch from another source counts from the start again, under a name of its own."""
        are_counters = all(
            len(core) == 1 and core[0].isdigit() and len(core[0]) <= _COUNTER_DIGITS for core in cores
        )
        old, new = (PurePosixPath(text).stem for text in pairs[0])
        return not self.all_are_here and are_counters and old not in new and new not in old

    def _shared_cores(self) -> dict[tuple[Tokens, Tokens], list[Tokens]]:
        """For each edit, the cores that it pairs."""
        frames_of = defaultdict(list)
        for frame, ids in self.vanished.items():
            for core in ids if len(ids) >= _FEW else ():
                frames_of[core].append(frame)
        shared = defaultdict(list)
        for after, ids in self.new.items():
            for core in ids if len(ids) >= _FEW else ():
                for before in frames_of[core]:
                    shared[before, after].append(core)
        return shared


def _by_frame(ids: list[_Id], frame_tokens: set[str]) -> _Frames:
    frames: _Frames = defaultdict(dict)
    for text, tokens in ids:
        if core := tuple(token for token in tokens if token not in frame_tokens):
            frames[tuple(token for token in tokens if token in frame_tokens)][core] = text
    return dict(frames)


def _counts(ids: Iterable[_Id]) -> Counter[str]:
    return Counter(chain.from_iterable(set(each.tokens) for each in ids))


def _lopsided(first: list[_Id], second: list[_Id]) -> set[str]:
    """The tokens that many ids of one side have and few of the other, both by count and by share."""
    found = set()
    for these, others in ((first, second), (second, first)):
        elsewhere, scale = _counts(others), max(len(these) / max(len(others), 1), 1)
        found |= {
            token
            for token, count in _counts(these).items()
            if count >= max(_FEW, _LOPSIDED * scale * elsewhere[token])
        }
    return found


def _common(pinned: list[_Id], new: list[_Id]) -> set[str]:
    """The tokens that name no row. With these as the frame, ids that swapped folders pair up too."""
    return {token for ids in (pinned, new) for token, count in _counts(ids).items() if count >= _FEW}


def _once_each(pairs: list[Pair]) -> list[Pair]:
    """Two folders with the same names in them pair both ways. The closer spelling is shown."""
    by_likeness = sorted(pairs, key=lambda pair: len(set(pair[0]) ^ set(pair[1])), reverse=True)
    return list(dict(by_likeness).items())


def _thinned(vanished: pl.Series, stayed: pl.Series, new: pl.Series) -> list[pl.Series]:
    """Of many ids, those that share a rare token with some of the fewer side, so that pairs stay pairs."""
    sides = [vanished, stayed, new]
    if sum(map(len, sides)) <= _MOST_IDS:
        return sides
    # Keys are in the order of their hashes, so the first are a fair sample.
    counts = _counts(_Id.of(text) for side in sides for text in side.head(_MOST_IDS // 2))
    sample = filter(lambda each: each.tokens, map(_Id.of, min(vanished, new, key=len).head(_ANCHORS)))
    anchors = [min(each.tokens, key=lambda token: (counts[token], -len(token))) for each in sample]
    while True:
        whole_token = rf"(?:^|\D)(?:{'|'.join(set(anchors))})(?:\D|$)"
        sides = [side.filter(side.str.contains_any(anchors)) for side in sides]
        sides = [side.filter(side.str.contains(whole_token)) for side in sides]
        if sum(map(len, sides)) <= _MOST_IDS or len(anchors) <= _FEWEST_ANCHORS:
            return sides
        anchors = anchors[: len(anchors) // 2]
