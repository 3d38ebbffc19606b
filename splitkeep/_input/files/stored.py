"""Where a file's bytes and text come from. The readers of formats know neither."""

import codecs
import json
import re
import zipfile
from collections.abc import Generator, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import IO, NamedTuple

from splitkeep._base.errors import SplitkeepError
from splitkeep._base.hints import FileOption, Hint
from splitkeep._base.remote import Location, Url
from splitkeep._base.threads import ahead
from splitkeep._base.wording import brief
from splitkeep._input.files import packing, places

BLOCK_BYTES = 2**24

_LARGEST_EMPTY_ARCHIVE = 1024
_MARKED_ENCODINGS = ("utf-8-sig", "utf-16", "utf-32")
_LINE = re.compile(r"[^\n]*\n|[^\n]+")


class Lines(NamedTuple):
    """Some whole lines of a file."""

    written: str
    """With the line ends that the file has."""
    lines_above: int = 0
    is_last: bool = True

    @property
    def plain(self) -> str:
        """With `\\n` for each line end."""
        text = self.written
        return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


@dataclass(frozen=True)
class Stored:
    path: Location
    encoding: str | None = None
    folders: tuple[str, ...] = ()
    """Between a URL's prefix and this part. They may name partitions."""

    def __str__(self) -> str:
        return repr(str(self.path))

    @property
    def is_packed(self) -> bool:
        return self.path.suffix.lower() in packing.UNPACKERS

    def suffix(self) -> str:
        """That of the file as it is when unpacked, in lower case."""
        name = PurePosixPath(self.path.name).stem if self.is_packed else self.path.name
        if self.path.suffix.lower() == ".zip":
            with places.opened(self.path) as packed, zipfile.ZipFile(packed) as archive:
                name = packing.only_member(archive).filename
        return PurePosixPath(name).suffix.lower()

    def start(self, size: int) -> bytes:
        """The first bytes. A pipe has none to spare, since it can be read only once."""
        if places.is_pipe(self.path):
            return b""
        with self._opened() as (_, unpacked):
            return unpacked.read(size)

    def is_empty(self) -> bool:
        with self.naming_faults():
            if isinstance(self.path, Url):
                return not places.has_bytes(self.path)
            is_tiny = self.path.is_file() and self.path.stat().st_size <= _LARGEST_EMPTY_ARCHIVE
            return is_tiny and not self.start(1)

    def read_bytes(self) -> bytes:
        return b"".join(self._chunks(BLOCK_BYTES))

    def texts(self, most_bytes: int = BLOCK_BYTES) -> Iterator[Lines]:
        """The text, a block of lines at a time. There is at least one."""
        chunks = self._chunks(min(most_bytes, BLOCK_BYTES))
        chunk = next(chunks, b"")
        decoder = codecs.getincrementaldecoder(self.encoding_of(chunk))()
        unfinished: list[str] = []
        lines_above = 0
        for following in chunks:
            text = _decoded(decoder, chunk, lines_above, is_last=False)
            # A carriage return at the very end may be the first half of a line end.
            if end := text.rfind("\n") + 1 or text.rfind("\r", 0, -1) + 1:
                lines = "".join([*unfinished, text[:end]])
                yield Lines(lines, lines_above, is_last=False)
                unfinished, lines_above = [], lines_above + count_lines(lines)
            unfinished.append(text[end:])
            chunk = following
        yield Lines("".join([*unfinished, _decoded(decoder, chunk, lines_above, is_last=True)]), lines_above)

    def encoding_of(self, start: bytes) -> str:
        """A byte-order mark at the file's `start` outranks `encoding`."""
        if (marked := json.detect_encoding(start)) in _MARKED_ENCODINGS:
            return marked
        encoding = self.encoding or "utf-8"
        try:
            "".encode(encoding)
        except (LookupError, ValueError):
            raise SplitkeepError(
                f"there is no text encoding {brief(encoding)}. Try 'cp1252' or 'utf-8'."
            ) from None
        name = codecs.lookup(encoding).name
        return f"{name}-le" if name in ("utf-16", "utf-32") else name

    @contextmanager
    def naming_faults(self) -> Iterator[None]:
        try:
            yield
        except (OSError, *packing.DAMAGE) as error:
            cause = getattr(error, "strerror", None)
            if self.is_packed and cause is None:  # an unpacker's OSError has none
                raise SplitkeepError(
                    f"Cannot read {self}: it is cut short, or not packed as its suffix says ({error}). Copy "
                    "or download it again, or rename it."
                ) from error
            raise SplitkeepError(f"Cannot read {self}: {cause or error}. Check the path.") from error
        except SplitkeepError as error:
            raise SplitkeepError(f"Cannot read {self}:", *error.parts) from error.__cause__

    @contextmanager
    def _opened(self) -> Iterator[tuple[IO[bytes], IO[bytes]]]:
        unpack = packing.UNPACKERS.get(self.path.suffix.lower(), nullcontext)
        with places.opened(self.path) as packed, unpack(packed) as unpacked:
            yield packed, unpacked

    def _chunks(self, length: int) -> Iterator[bytes]:
        is_cleared = False
        chunks = self._measured_chunks(length)
        for chunk, is_swollen in ahead(chunks) if self.is_packed else chunks:
            if is_swollen and not is_cleared:
                self._refuse_bomb()
                is_cleared = True
            yield chunk

    def _measured_chunks(self, length: int) -> Generator[tuple[bytes, bool], None, None]:
        """Each chunk, and whether the file has so far grown by more than `MOST_EXPANSION`."""
        size = 0
        with self._opened() as (packed, unpacked):
            can_measure = self.is_packed and packed.seekable()
            while chunk := unpacked.read(length):
                size += len(chunk)
                yield chunk, can_measure and size > packing.MOST_EXPANSION * packed.tell()

    def _refuse_bomb(self) -> None:
        """Runs ahead and keeps nothing, which is far quicker than to parse up to the limit."""
        size = 0
        for chunk, is_swollen in self._measured_chunks(BLOCK_BYTES):
            size += len(chunk)
            if is_swollen and size > packing.FREE_BYTES:
                raise packing.too_large()


def lines_of(text: str) -> Iterator[str]:
    """One line at a time, with its end."""
    return (line[0] for line in _LINE.finditer(text))


def count_lines(written: str) -> int:
    return written.count("\n") or written.count("\r")


def _decoded(decoder: codecs.IncrementalDecoder, chunk: bytes, lines_above: int, is_last: bool) -> str:
    try:
        text = decoder.decode(chunk, is_last)
    except UnicodeDecodeError as error:
        line = lines_above + error.object.count(b"\n", 0, error.start) + 1
        raise SplitkeepError(
            f"line {line:,} is not {error.encoding} text (byte {error.object[error.start]:#04x}).",
            Hint("Save the file as UTF-8, or name its encoding, as in {}.", FileOption("encoding", "cp1252")),
        ) from None
    if "\0" in text:
        raise SplitkeepError(
            "it holds NUL bytes, so it is damaged, not text, or UTF-16 with no byte-order mark.",
            Hint("For the last, use {}.", FileOption("encoding", "utf-16-le")),
        )
    return text
