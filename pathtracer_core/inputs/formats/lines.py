"""A text file as lines: unpacked and decoded as a stream, within the limits."""

import bz2
import codecs
import io
import lzma
import re
from collections.abc import Generator, Iterator
from contextlib import ExitStack, contextmanager
from typing import IO, Any

import filetype
from isal import igzip

from pathtracer_core import limits
from pathtracer_core.inputs.formats.files import InputFile

_BLOCK = 1 << 20
_UNICODE, _CODE_PAGES = ["utf-8", "utf-8-sig", "utf-16"], ["cp1252", "cp1250", "cp1251"]
_UNPACKERS: dict[str, Any] = {"gz": igzip.open, "bz2": bz2.open, "xz": lzma.open}
_NOT_TABLES = {"pdf": "a PDF", "rtf": "a rich-text document", "tar": "an archive that must be unpacked first"}
_SAVE_AS = "Save the table as TSV, CSV or XLSX, with text in UTF-8."
_MATRIX_MARKET = (
    "holds a sparse matrix in the Matrix Market format, whose genes and cells are named in other files. "
    "Open it with scanpy (read_10x_mtx), and write it as .h5ad."
)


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
        members = {member.name: member for member in stack.enter_context(file.members())}
        if any(re.search(r"\.mtx(\.gz)?$", name) for name in members) and not file.settings.sheet:
            raise file.error(_MATRIX_MARKET)
        if file.container == "folder":
            raise file.error("is a folder, but not one with a file for each sample. Name a file inside it.")
        if file.container == "zip":
            file = members[file.choose_part(list(members), "file")]
        stream: Any = stack.enter_context(file.open())
        if unpack := _UNPACKERS.get(filetype.guess_extension(stream.peek(300))):
            stream = stack.enter_context(unpack(stream, "rb"))
        if kind := _NOT_TABLES.get(filetype.guess_extension(stream.peek(300))):
            raise file.error(f"is {kind}, not a table. {_SAVE_AS}")
        if re.match(rb"(?i)\s*<(!doctype|html|\?xml)", stream.peek(300)):
            raise file.error(f"is a web page or XML, not a table. {_SAVE_AS}")
        if stream.peek(300).lower().startswith(b"%%matrixmarket"):
            raise file.error(_MATRIX_MARKET)
        yield stream


def _decoded(stream: IO[bytes], file: InputFile) -> Iterator[str]:
    """Blocks of text. The first block that is not plain ASCII decides the encoding."""
    newlines, decoder = io.IncrementalNewlineDecoder(None, translate=True), None
    while block := stream.read(_BLOCK):
        if not (decoder or block.isascii()):
            decoder = codecs.getincrementaldecoder(_encoding(block, file))()
        try:
            text = decoder.decode(block) if decoder else block.decode()
        except UnicodeError as error:
            raise file.error(f"is not text, or mixes two encodings. {_SAVE_AS}") from error
        if "\0" in text:
            raise file.error(f"is not text: it may be a picture, or a file of R or HDF5. {_SAVE_AS}")
        yield newlines.decode(text)


def _encoding(block: bytes, file: InputFile) -> str:
    import chardet

    # The detector goes by language, which a table's numbers and IDs would drown.
    lines = b" ".join(line for line in block.splitlines() if not line.isascii())
    words = b" ".join(word for word in re.split(rb"[\s,;]", lines) if not word.isascii())
    code_pages = _CODE_PAGES if file.settings.encoding == "auto" else [file.settings.encoding]
    encoding = chardet.detect(words, include_encodings=_UNICODE + code_pages)["encoding"] or "utf-8"
    if encoding.lower() not in _UNICODE:
        file.note(f"was read as {encoding}. If its accents look wrong, set the encoding")
    return encoding
