"""A text file as lines: unpacked and decoded as a stream, within the limits."""

import bz2
import codecs
import io
import lzma
import re
import zipfile
from collections.abc import Generator, Iterator
from contextlib import ExitStack, contextmanager
from typing import IO, Any

import filetype
from isal import igzip

from pathtracer_core import limits
from pathtracer_core.inputs.formats.files import InputFile

_BLOCK = 1 << 20
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "cp1252", "cp1250", "cp1251"]
_UNPACKERS: dict[str, Any] = {"gz": igzip.open, "bz2": bz2.open, "xz": lzma.open}
_NOT_TABLES = {"pdf": "a PDF", "rtf": "a rich-text document", "tar": "an archive that must be unpacked first"}
_SAVE_AS = "Save the table as TSV, CSV or XLSX, with text in UTF-8."


def read_lines(file: InputFile) -> Generator[str, None, None]:
    """Each line without its ending."""
    rest, size, count = "", 0, 0
    with file.reading(), _unpacked(file) as stream:
        for text in _decoded(stream, file):
            lines = text.split("\n")
            lines[0] = rest + lines[0]
            size, count = size + len(text), count + len(lines) - 1
            file.check(limits.LINE_SIZE, len(lines[0]))
            file.check(limits.UNPACKED_SIZE, size)
            file.check(limits.LINES, count)
            rest = lines.pop()
            yield from lines
    if rest:
        yield rest


@contextmanager
def _unpacked(file: InputFile) -> Iterator[IO[bytes]]:
    with ExitStack() as stack:
        stream: Any = stack.enter_context(file.path.open("rb"))
        if filetype.guess_extension(stream.peek(300)) == "zip":
            archive = stack.enter_context(zipfile.ZipFile(stream))
            stream = stack.enter_context(archive.open(_member(archive, file)))
        if unpack := _UNPACKERS.get(filetype.guess_extension(stream.peek(300))):
            stream = stack.enter_context(unpack(stream, "rb"))
        if kind := _NOT_TABLES.get(filetype.guess_extension(stream.peek(300))):
            raise file.error(f"is {kind}, not a table. {_SAVE_AS}")
        if re.match(rb"(?i)\s*<(!doctype|html|\?xml)", stream.peek(300)):
            raise file.error(f"is a web page or XML, not a table. {_SAVE_AS}")
        yield stream


def _member(archive: zipfile.ZipFile, file: InputFile) -> str:
    clutter = re.compile(r"(^|/)(\.[^./]|__MACOSX|readme|licen[cs]e)|/$", re.IGNORECASE)
    name = file.choose_part([name for name in archive.namelist() if not clutter.search(name)], "file")
    if archive.getinfo(name).flag_bits & 1:
        raise file.error("is protected by a password. Unpack it first.")
    return name


def _decoded(stream: IO[bytes], file: InputFile) -> Iterator[str]:
    """Blocks of text. The first block that is not plain ASCII decides the encoding."""
    newlines, decoder = io.IncrementalNewlineDecoder(None, translate=True), None
    while block := stream.read(_BLOCK):
        if not (decoder or block.isascii()):
            decoder = codecs.getincrementaldecoder(_encoding(block))()
        try:
            text = decoder.decode(block) if decoder else block.decode()
        except UnicodeError as error:
            raise file.error(f"is not text, or mixes two encodings. {_SAVE_AS}") from error
        if "\0" in text:
            raise file.error(f"is not text: it may be a picture, or a file of R or HDF5. {_SAVE_AS}")
        yield newlines.decode(text)


def _encoding(block: bytes) -> str:
    import chardet

    # The detector goes by language, which a table's numbers and IDs would drown.
    words = b" ".join(word for word in re.split(rb"[\s,;]", block) if not word.isascii())
    return chardet.detect(words, include_encodings=_ENCODINGS)["encoding"] or "utf-8"
