"""Which of two sets of paired files only describes the other. The strongest evidence that differs decides."""

import math
from dataclasses import dataclass

import polars as pl

from splitkeep._input.folders.looks import Look
from splitkeep._input.folders.names import IN_ANNOTATION_FOLDER
from splitkeep._input.folders.templates import file_part, folder_part, is_number, suffix

_SAMPLED_PAIRS = 24
_MANY_REPEATS = 0.2
_PLAINER = 3
"""How many times better a mask compresses than its image, at the least."""
_RICH_DENSITY = 0.1


@dataclass(frozen=True)
class Side:
    template: str
    look: Look
    """Of a sample of the pairs, in the same order on both sides."""
    count: int


def sampled(pairs: pl.DataFrame) -> pl.DataFrame:
    """Some of the pairs, from all over. The first few are far apart too."""
    spread = pairs.gather_every(math.ceil(len(pairs) / _SAMPLED_PAIRS))
    return spread.sort(pl.int_range(pl.len()) % (len(spread) // 3 + 1), maintain_order=True)


def annotation_of(first: Side, second: Side) -> Side | None:
    """The side that annotates the other, or None if both hold examples."""
    both_ways = [(first, second), (second, first)]
    for evidence in (_is_of_a_lesser_kind, _repeats_itself, _is_plainer):
        for side, other in both_ways:
            if evidence(side, other):
                return side
    if _are_alike(first.look, second.look):
        return None
    for hint in (_lies_in_annotation_folder, _has_the_affix):
        for side, other in both_ways:
            if hint(side, other):
                return side
    if _are_named_apart(first, second):
        return min(first, second, key=lambda side: (side.count, side.look.size, -len(side.template)))
    return None


def _is_of_a_lesser_kind(side: Side, other: Side) -> bool:
    """Text describes an array, and either describes an image or a sound."""
    return not side.look.is_media and (other.look.is_media or (side.look.is_text and not other.look.is_text))


def _lies_in_annotation_folder(side: Side, other: Side) -> bool:
    inside, other_inside = (each.look.ids.str.contains(IN_ANNOTATION_FOLDER) for each in (side, other))
    return inside.all() and not other_inside.any()


def _repeats_itself(side: Side, other: Side) -> bool:
    """Different images often have the same blank mask."""
    is_smaller = side.look.size <= other.look.size
    repeats_alone = side.look.repeats >= _MANY_REPEATS and other.look.repeats < _MANY_REPEATS / 2
    return repeats_alone and is_smaller and side.look.distinct.isdisjoint(other.look.distinct)


def _is_plainer(side: Side, other: Side) -> bool:
    """A mask has the outline of its image, and far less in it."""
    contents = list(zip(side.look.contents, other.look.contents, strict=True))
    fits = all(math.isclose(mask.aspect or 0, image.aspect or 0, rel_tol=0.02) for mask, image in contents)
    is_plain = _PLAINER * side.look.density <= other.look.density and other.look.density >= _RICH_DENSITY
    return fits and is_plain and not side.look.is_text


def _are_alike(first: Look, second: Look) -> bool:
    """Two texts, or two rich pictures of one kind."""
    if first.is_text and second.is_text:
        return True
    modes = [{content.mode for content in look.contents} for look in (first, second)]
    are_rich = None not in modes[0] | modes[1] and min(first.density, second.density) >= _RICH_DENSITY
    return are_rich and bool(modes[0] & modes[1] or set(first.extensions) & set(second.extensions))


def _has_the_affix(side: Side, other: Side) -> bool:
    """`x_seg` annotates `x`. A number is a channel or a view, so in another folder `x` annotates `x_0001`."""
    name, other_name = file_part(side.template), file_part(other.template)
    affix, other_affix = name.replace("*", ""), other_name.replace("*", "")
    lie_apart = folder_part(side.template) != folder_part(other.template)
    if not affix:
        return lie_apart and is_number(other_affix)
    may_name_a_class = lie_apart and not suffix(name)  # as in `dog/dog_1`
    is_longer = other_affix in affix and other_affix != affix
    return "*" in name and is_longer and not is_number(affix) and not may_name_a_class


def _are_named_apart(first: Side, second: Side) -> bool:
    """Classes have one format, and are not told by how names end."""
    differ_in_format = not set(first.look.extensions) & set(second.look.extensions)
    endings = suffix(first.template), suffix(second.template)
    differ_in_ending = endings[0] != endings[1] and not any(map(is_number, endings))
    lie_apart = folder_part(first.template) != folder_part(second.template)
    return differ_in_format or (differ_in_ending and lie_apart)
