"""VOC label files: XML with an `object` a box, which has a class name and corners in pixels."""

import math
import re
from xml.etree import ElementTree

from splitkeep._base.errors import SplitkeepError
from splitkeep._base.wording import brief
from splitkeep._input.walking import read_whole

_CORNERS = ("xmin", "ymin", "xmax", "ymax")
_FIRST_TAG = re.compile(rb"<([A-Za-z_][^\s/>]*)")


def starts_as_voc(head: bytes) -> bool:
    tag = _FIRST_TAG.search(head)
    return tag is not None and tag[1] == b"annotation"


class Voc:
    def __init__(self, path: str) -> None:
        self._path = path
        try:
            self._root = ElementTree.fromstring(read_whole(path).strip() or b"<annotation/>")
        except (ElementTree.ParseError, ValueError, LookupError) as error:  # the last two are for encodings
            raise self._fault(f"the XML cannot be read ({error})") from error
        # Only the top level: a `part` of an object, such as a hand, has a name and a box too.
        self._objects = self._root.findall("object")

    def names(self) -> list[str]:
        names = [each.findtext("name", "").strip() for each in self._objects]
        if "" in names:
            raise self._fault(f"object {names.index('') + 1:,} has no <name>")
        return names

    def corners(self) -> list[list[float]]:
        """Left, top, right and bottom, for each object."""
        corners = [[_number(each.findtext(f"bndbox/{tag}")) for tag in _CORNERS] for each in self._objects]
        for number, box in enumerate(corners, 1):
            if not all(map(math.isfinite, box)):
                raise self._fault(f"object {number:,} has no <bndbox> with numbers for {', '.join(_CORNERS)}")
        return corners

    def size(self) -> tuple[float, float]:
        """The image's width and height, which some tools leave out or at 0."""
        return _number(self._root.findtext("size/width")), _number(self._root.findtext("size/height"))

    def _fault(self, what: str) -> SplitkeepError:
        return SplitkeepError(
            f"In the label file {brief(self._path)}, {what}. Mend it, and save it as UTF-8."
        )


def _number(text: str | None) -> float:
    try:
        return float(text or "")
    except ValueError:
        return math.nan
