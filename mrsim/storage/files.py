"""One input file, read as blocks of whole lines from any byte on.

A split is a range of bytes, and its border may fall in the middle of a line. The rule is
Hadoop's: a line belongs to the split that holds its first byte. So a split passes over the
tail of the line that it starts in, and reads beyond its end to finish its last line.
"""

import codecs
import os
import re
from collections.abc import Iterator
from contextlib import ExitStack, closing
from functools import partial
from importlib import import_module
from typing import Any

from mrsim.model import limits
from mrsim.model.errors import InputError
from mrsim.model.units import format_size

BATCH_BYTES = 64_000

_COMPRESSIONS = {".gz": "gzip", ".bz2": "bz2", ".xz": "lzma"}
_NOT_TEXT = (".zip", ".tar", ".tgz", ".zst", ".7z", ".xlsx", ".xls", ".docx", ".pdf", ".parquet")
_LINE_END = re.compile(rb"\r\n?|\n")


class File:
    """A file as it was when a job began. `size` and all offsets refer to its content.

    The content is the file's own bytes, unless those cannot be cut at line ends: a compressed
    file is unpacked, and UTF-16 or UTF-32 becomes UTF-8. Such a file is not `seekable`.
    """

    def __init__(self, name: str, path: str, fs: Any, encoding: str) -> None:
        self.name, self.path, self.fs, self.encoding = name, path, fs, encoding
        self._compression = _COMPRESSIONS.get(os.path.splitext(path)[1].lower())
        self._recoded = b"\r\n".decode(encoding, "replace") != "\r\n"
        self.seekable = not (self._compression or self._recoded)
        self._counted = 0, 1  # the offset and number of the last line that was looked up
        try:
            self.size: int = os.path.getsize(path) if fs is None else fs.size(path)
        except OSError as error:
            raise self._unreadable(error) from None
        if not self.seekable:
            self.size = sum(map(len, self._bytes_from(0)))

    def blocks(self, start: int, end: int) -> Iterator[tuple[int, bytes]]:
        """The lines that begin in the range from `start` to `end`: each block with its offset."""
        # One byte back shows whether a line begins right at `start`.
        offset = max(start - 1, 0)
        with closing(self._whole_lines(offset, end)) as blocks:  # type: ignore[type-var]
            for block in blocks:
                first = _next_line(block, 0) if offset < start else 0
                beyond = offset + len(block)
                if beyond > end:
                    block = block[: _next_line(block, end - offset - 1)]
                if first < len(block):
                    yield offset + first, block[first:]
                if beyond >= end:
                    return
                offset = beyond
        raise InputError(f"{self.name} became shorter while the job ran: run the job again")

    def _whole_lines(self, start: int, end: int) -> Iterator[bytes]:
        unfinished = bytearray()
        for data in self._bytes_from(start, min(end - start + 1000, BATCH_BYTES)):
            # A last \r may be the first half of \r\n, so it waits for the next read.
            if cut := max(data.rfind(b"\n"), data.rfind(b"\r", 0, -1)) + 1:
                yield b"".join((unfinished, data[:cut]))
                start += len(unfinished) + cut
                unfinished.clear()
            unfinished += data[cut:]
            if len(unfinished) > limits.RECORD_BYTES:
                raise InputError(
                    f"{self.name} has a line, near byte {start:,}, that is past the limit of "
                    f"{format_size(limits.RECORD_BYTES)} for one record: break it into lines"
                )
        if unfinished:
            yield bytes(unfinished)

    def _bytes_from(self, start: int, step: int = BATCH_BYTES) -> Iterator[bytes]:
        try:
            with ExitStack() as stack:
                opener = open if self.fs is None else self.fs.open
                file = stack.enter_context(opener(self.path, "rb"))
                if self._compression:
                    file = stack.enter_context(import_module(self._compression).open(file))
                reads = iter(partial(file.read, step), b"")
                if not self._recoded:
                    file.seek(start)
                    yield from reads
                    return
                for data in map(str.encode, codecs.iterdecode(reads, self.encoding)):
                    if start < len(data):
                        yield data[start:]
                    start = max(start - len(data), 0)
        except UnicodeError:
            raise self._undecodable(self.name) from None
        except (InputError, MemoryError):
            raise
        except Exception as error:  # each compression and file system has errors of its own
            raise self._unreadable(error) from None

    def decode(self, offset: int, block: bytes) -> str:
        """The text of a block, with no byte-order mark."""
        try:
            text = block.decode("utf-8" if self._recoded else self.encoding)
        except UnicodeDecodeError as error:
            line_start = max(block.rfind(end, 0, error.start) for end in (b"\n", b"\r")) + 1
            raise self._undecodable(self.locate(offset + line_start)) from None
        if offset > 0:
            return text
        if "\0" in text[:100]:  # UTF-16 with no mark would pass for UTF-8, a NUL to each letter
            raise self._undecodable(self.name)
        return text.removeprefix("\ufeff")

    def locate(self, offset: int) -> str:
        """The name of the file and the number of the line that begins at `offset`."""
        start, number = self._counted if self._counted[0] <= offset else (0, 1)
        if start < offset:
            for _, block in self.blocks(start, offset):
                number += block.count(b"\n") + block.count(b"\r") - block.count(b"\r\n")
        self._counted = offset, number
        return f"{self.name}, line {number:,}"

    def _undecodable(self, where: str) -> InputError:
        if self.name.lower().endswith(_NOT_TEXT):
            return InputError(f"{self.name} is not a text file: unpack it, or save it as text")
        return InputError(
            f"{where} is not {self.encoding} text. Name the file's encoding: Windows programs "
            'often write encoding="cp1252" or encoding="utf-16" (with no byte-order mark, '
            '"utf-16-le"). If it is no text file, leave it out with a glob such as "*.txt".'
        )

    def _unreadable(self, error: Exception) -> InputError:
        if reason := getattr(error, "strerror", None):
            return InputError(f"cannot read {self.name}: {reason}")
        cure = ". Is it damaged, or not compressed as its name says?" if self._compression else ""
        return InputError(f"cannot read {self.name}: {error}{cure}")


def _next_line(block: bytes, position: int) -> int:
    """Where the line after the one at `position` begins."""
    end = _LINE_END.search(block, position)
    return end.end() if end else len(block)
