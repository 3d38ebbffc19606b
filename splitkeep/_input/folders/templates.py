"""Templates such as `masks/*_seg`, which match paths without their extensions.

`*` stands for some of one name, and a leading `**/` for any folders. Two files match a pair of templates
when each wildcard stands for the same text in both.
"""

import re
from difflib import SequenceMatcher

import polars as pl

ANY_FOLDERS = "**/"
WORD = r"[0-9]+|[A-Z]?[^\x00-\x60\x7b-\x7f]+|[A-Z]+"
"""A number, or letters up to a change of case. What lies beyond ASCII counts as lower case."""

_PIECE = re.compile(f"(?s){WORD}|.")
_SEPARATORS = " _-.()[]"
_MOST_FOLDERS_ALIGNED = 4
_MOST_WILDCARDS = 8


def templates_of(first: str, second: str) -> tuple[str, str] | None:
    """The two names with a wildcard for each thing that they share, if that makes sound templates."""
    if "*" in first + second:
        return None
    *first_folders, first_file = first.split("/")
    *second_folders, second_file = second.split("/")
    head = _shared_length(first_folders, second_folders)
    tail = _shared_length(first_folders[head:][::-1], second_folders[head:][::-1])
    middles = [folders[head : len(folders) - tail] for folders in (first_folders, second_folders)]
    if len(middles[0]) == len(middles[1]) <= _MOST_FOLDERS_ALIGNED:
        aligned = list(map(_aligned_folders, *middles))
        middles = [[pair[side] for pair in aligned] for side in (0, 1)]
    start = ANY_FOLDERS if head or not any(middles) else ""
    one, other = (
        "/".join([*middle, *["*"] * tail, file])
        for middle, file in zip(middles, _aligned(first_file, second_file), strict=True)
    )
    return (start + one, start + other) if are_sound(start + one, start + other) else None


def are_sound(first: str, second: str) -> bool:
    """Whether two templates differ, and have the same wildcards, none next to another."""
    rests = [template.removeprefix(ANY_FOLDERS) for template in (first, second)]
    return (
        first != second
        and first.startswith(ANY_FOLDERS) == second.startswith(ANY_FOLDERS)
        and "*" in first
        and rests[0].count("*") == rests[1].count("*") <= _MOST_WILDCARDS
        and not any("**" in rest for rest in rests)
    )


def captures(template: str) -> pl.Expr:
    """What the wildcards stand for in each `name`, as one key, and null where it does not match."""
    rest = template.removeprefix(ANY_FOLDERS)
    regex = "([^/]+)".join(map(pl.escape_regex, rest.split("*")))
    if rest != template:
        regex = "((?:.*/)?)" + regex
    wildcards = rest.count("*") + (1 if rest != template else 0)
    key = "/".join(f"${{{number + 1}}}" for number in range(wildcards))
    name, regex = pl.col("name"), f"(?s)^{regex}$"
    return pl.when(name.str.contains(regex)).then(name.str.replace(regex, key))


def file_part(template: str) -> str:
    return template.rpartition("/")[2]


def folder_part(template: str) -> str:
    return template.rpartition("/")[0]


def suffix(template: str) -> str:
    """What follows the last wildcard of the file's name."""
    return file_part(template).rpartition("*")[2]


def is_number(affix: str) -> bool:
    return affix.strip(_SEPARATORS).isdigit()


def _shared_length(first: list[str], second: list[str]) -> int:
    unequal = (at for at, (one, other) in enumerate(zip(first, second, strict=False)) if one != other)
    return next(unequal, min(len(first), len(second)))


def _aligned_folders(first: str, second: str) -> tuple[str, str]:
    """`p1_img` and `p1_mask` share a patient, but `cam1` and `cam2` are just two folders."""
    aligned = _aligned(first, second)
    return (first, second) if is_number("".join(aligned).replace("*", "")) else aligned


def _aligned(first: str, second: str) -> tuple[str, str]:
    """Two names with a wildcard for each run of words that they share. A separator stays with its affix."""
    if first == second:
        return "*", "*"
    one, other = _PIECE.findall(first), _PIECE.findall(second)
    blocks = SequenceMatcher(
        lambda piece: piece in _SEPARATORS, one, other, autojunk=False
    ).get_matching_blocks()
    for at, other_at, size in reversed(blocks):
        words = [step for step in range(size) if one[at + step] not in _SEPARATORS]
        if words:
            begin = 0 if at == other_at == 0 else words[0]
            is_last = at + size == len(one) and other_at + size == len(other)
            end = size if is_last or one[at + size - 1] in ")]" else words[-1] + 1
            one[at + begin : at + end] = other[other_at + begin : other_at + end] = ["*"]
    return "".join(one), "".join(other)
