"""Where a file's bytes and text come from. The readers of formats know neither."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from splitkeep._base.errors import SplitkeepError
from splitkeep._base.hints import FileOption, Hint
from splitkeep._base.wording import brief

_MARKED_ENCODINGS = ("utf-8-sig", "utf-16", "utf-32")
_LINE = re.compile(r"[^\n]*\n|[^\n]+")


@dataclass(frozen=True)
class Stored:
    path: Path
    encoding: str | None

    def read_bytes(self) -> bytes:
        return self.path.read_bytes()

    def read_text(self) -> str:
        """The text, with every line ending in `\\n`. A byte-order mark outranks `encoding`."""
        raw = self.read_bytes()
        marked = json.detect_encoding(raw)
        encoding = marked if marked in _MARKED_ENCODINGS else self.encoding or "utf-8"
        try:
            text = raw.decode(encoding)
        except UnicodeDecodeError as error:
            line = error.object.count(b"\n", 0, error.start) + 1
            raise SplitkeepError(
                f"line {line:,} is not {error.encoding} text (byte {error.object[error.start]:#04x}).",
                Hint(
                    "Save the file as UTF-8, or name its encoding, as in {}.",
                    FileOption("encoding", "cp1252"),
                ),
            ) from None
        except (LookupError, ValueError):
            raise SplitkeepError(
                f"there is no text encoding {brief(encoding)}. Try 'cp1252' or 'utf-8'."
            ) from None
        if "\0" in text:
            raise SplitkeepError(
                "it holds NUL bytes, so it is damaged, not text, or UTF-16 with no byte-order mark.",
                Hint("For the last, use {}.", FileOption("encoding", "utf-16-le")),
            )
        return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def lines_of(text: str) -> Iterator[str]:
    """One line at a time, with its end."""
    return (line[0] for line in _LINE.finditer(text))
