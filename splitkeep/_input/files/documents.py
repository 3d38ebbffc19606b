"""A file that is one JSON value, cut into its elements with their bytes as they are. An array is a table."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import compress
from typing import Any

import msgspec

from splitkeep._base.errors import SplitkeepError
from splitkeep._base.hints import FileOption, Hint
from splitkeep._base.wording import brief
from splitkeep._input.files.asked import Layout, Wanted
from splitkeep._input.files.blocks import Block
from splitkeep._input.files.dealing import Dealer
from splitkeep._input.files.json_limits import TOO_DEEP, is_too_deep
from splitkeep._input.files.jsonl import read_objects
from splitkeep._input.files.stored import Lines, Stored

# Python writes these two, and JSON has neither. While the text is cut, numbers that nobody writes stand in.
_STAND_INS = {b"NaN": b"0e-987654321", b"Infinity": b"1e-987654321"}
_ELEMENTS_A_BLOCK = 50_000


def read_array(stored: Stored, layout: Layout, wanted: Wanted) -> Iterator[Block]:
    return read_elements(decode(read_document(stored), list[msgspec.Raw]), wanted)


def write_arrays(parts: Sequence[Stored], layout: Layout, wanted: Wanted, dealer: Dealer) -> None:
    started: set[int] = set()
    for stream in dealer.streams:
        stream.write(b"[")
    for part in parts:
        with part.naming_faults():
            elements = decode(read_document(part), list[msgspec.Raw])
        codes = dealer.next_codes(len(elements))
        for code, stream in enumerate(dealer.streams):
            if chosen := joined(compress(elements, (codes == code).tolist())):
                stream.write((b",\n" if code in started else b"\n") + restored(chosen))
                started.add(code)
    for stream in dealer.streams:
        stream.write(b"\n]\n")


def read_document(stored: Stored) -> bytes:
    """Its text, with stand-ins. What is cut from it must be `restored`."""
    document = b"".join(text.written.encode() for text in stored.texts())
    if is_too_deep(document):
        raise SplitkeepError(f"it {TOO_DEEP}")
    for constant, stand_in in _STAND_INS.items():
        document = document.replace(constant, stand_in)
    return document


def restored(text: bytes) -> bytes:
    for constant, stand_in in _STAND_INS.items():
        text = text.replace(stand_in, constant)
    return text


def decode(document: bytes, shape: Any) -> Any:
    try:
        return msgspec.json.decode(document, type=shape)
    except msgspec.ValidationError as error:
        raise SplitkeepError(
            f"it is neither an array of objects nor a COCO file ({error}).",
            Hint("For one object a line, pass {}.", FileOption("format", "jsonl")),
        ) from error
    except msgspec.DecodeError as error:
        at = re.search(r"byte (\d+)", str(error))
        line = document.count(b"\n", 0, int(at[1]) if at else None) + 1
        raise SplitkeepError(
            f"line {line:,} is not valid ({error}). Mend it, or copy the file again.",
            Hint("For one object a line, pass {}.", FileOption("format", "jsonl")),
        ) from error


def joined(elements: Iterable[msgspec.Raw]) -> bytes:
    return b",\n".join(elements)


def read_elements(elements: Sequence[msgspec.Raw], wanted: Wanted) -> Iterator[Block]:
    """They become JSON Lines, since a line end in JSON is never more than space."""
    return read_objects(map(Lines, _as_lines(elements)), wanted)


def _as_lines(elements: Sequence[msgspec.Raw]) -> Iterator[str]:
    for start in range(0, len(elements), _ELEMENTS_A_BLOCK):
        block = elements[start : start + _ELEMENTS_A_BLOCK]
        lines = b"\0".join(block).translate(bytes.maketrans(b"\0\r\n", b"\n  "))
        if not lines.startswith(b"{") or lines.count(b"\n{") < len(block) - 1:
            row, line = next((row, line) for row, line in enumerate(lines.split(b"\n")) if line[:1] != b"{")
            raise SplitkeepError(
                f"row {start + row:,} (counting from 0) is not an object: {brief(restored(line).decode())}. "
                'Write each row as one, such as {"id": 7}.'
            )
        yield restored(lines).decode()
