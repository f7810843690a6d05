"""Any input file as lines of text, read as a stream and within the limits."""

import bz2
import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Generator, Iterator
from contextlib import ExitStack, contextmanager
from typing import IO, Any

import charset_normalizer
import numpy as np
from isal import igzip, isal_zlib

from pathtracer_core import limits
from pathtracer_core.inputs.formats.binary_tables import parquet_lines, workbook_lines
from pathtracer_core.inputs.formats.files import InputFile

_BLOCK = 1 << 20
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_COMPRESSIONS: dict[bytes, Any] = {b"\x1f\x8b": igzip.open, b"BZh91": bz2.open, b"\xfd7zXZ": lzma.open}
_ZIP, _PARQUET, _OLD_EXCEL = b"PK\x03\x04", b"PAR1\x15", b"\xd0\xcf\x11\xe0"
_NOT_TABLES = {
    rb"%PDF": "a PDF",
    rb"\x89PNG|\xff\xd8\xff": "a picture",
    rb"\x89HDF": "an HDF5 file",
    rb"RD[XA][23]\n|X\n\0\0\0": "an R data file",
    rb"(?i:\s*<(!doctype|html|\?xml))": "a web page or XML",
    rb"\{\\rtf": "a rich-text document",
    rb"PK\x03\x04|\x1f\x8b|(?s:.{257})ustar": "an archive that must be unpacked first",
}
_SAVE_AS = "Save the table as TSV, CSV or XLSX."
# isal's stubs declare its error as an instance.
_DAMAGE: tuple[Any, ...] = (
    OSError,
    EOFError,
    zlib.error,
    isal_zlib.error,
    lzma.LZMAError,
    zipfile.BadZipFile,
    NotImplementedError,
)


def read_lines(file: InputFile) -> Generator[str, None, None]:
    """Each line without its ending. A sheet or a Parquet table comes as tab-separated text."""
    with _explaining_damage(file):
        if _is_workbook(file):
            yield from workbook_lines(file)
        elif _start(file).startswith(_PARQUET):
            yield from parquet_lines(file)
        else:
            with _unpacked(file) as stream:
                yield from _text_lines(stream, file)


def check_whole_size(file: InputFile, columns: int) -> None:
    """Count a large matrix's bytes and lines, which is far quicker than parsing it until it meets a limit."""
    if _is_workbook(file) or _start(file).startswith(_PARQUET):
        return
    size = lines = 0
    with _explaining_damage(file), _unpacked(file) as stream:
        while block := stream.read(_BLOCK):
            size += len(block)
            lines += int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n")))
            file.check(limits.UNPACKED_SIZE, size)
            # The allowance is for headers; the exact count is checked as the rows are parsed.
            limits.check_shape(max(lines - 1000, 0), columns, file.name, file.role)


@contextmanager
def _explaining_damage(file: InputFile) -> Iterator[None]:
    try:
        yield
    except PermissionError as error:
        raise file.error("may not be read. Check its permissions.") from error
    except _DAMAGE as error:
        raise file.error("is damaged or was cut short. Download or save it again.") from error


def _start(file: InputFile) -> bytes:
    with file.path.open("rb") as stream:
        return stream.read(8)


def _is_workbook(file: InputFile) -> bool:
    if not _start(file).startswith(_ZIP):
        return _start(file).startswith(_OLD_EXCEL)
    with zipfile.ZipFile(file.path) as archive:
        return "xl/workbook.xml" in archive.namelist()


@contextmanager
def _unpacked(file: InputFile) -> Iterator[IO[bytes]]:
    with ExitStack() as stack:
        stream: Any = stack.enter_context(file.path.open("rb"))
        if stream.peek(8).startswith(_ZIP):
            archive = stack.enter_context(zipfile.ZipFile(stream))
            stream = stack.enter_context(archive.open(_member(archive, file)))
        for magic, opener in _COMPRESSIONS.items():
            if stream.peek(8).startswith(magic):
                stream = stack.enter_context(opener(stream, "rb"))
        yield stream


def _member(archive: zipfile.ZipFile, file: InputFile) -> zipfile.ZipInfo:
    clutter = re.compile(r"(^|/)(\.[^./]|__MACOSX|readme|licen[cs]e)|/$", re.IGNORECASE)
    member = archive.getinfo(
        file.choose_part([name for name in archive.namelist() if not clutter.search(name)], "file")
    )
    if member.flag_bits & 1:
        raise file.error("is protected by a password. Unpack it first.")
    file.check(limits.UNPACKED_SIZE, member.file_size)
    return member


def _encoding(head: bytes, file: InputFile) -> str:
    for signature, kind in _NOT_TABLES.items():
        if re.match(signature, head):
            raise file.error(f"is {kind}, not a table. {_SAVE_AS}")
    # Without the rstrip, a character cut in two at the end of the head would rule out UTF-8.
    whole = head.rstrip(bytes(range(128, 256))) if len(head) >= _BLOCK else head
    matches = charset_normalizer.from_bytes(whole, cp_isolation=_ENCODINGS, threshold=10)
    # A table has too few words for the library's ranking by language, so the order of the list decides.
    fitting = [name for name in _ENCODINGS for match in matches if name in match.could_be_from_charset]
    if not fitting or (b"\0" in head and fitting[0] != "utf_16"):
        raise file.error(f"is not plain text in UTF-8, UTF-16 or the Western Windows encoding. {_SAVE_AS}")
    return "utf_8_sig" if fitting[0] == "utf_8" else fitting[0]


def _text_lines(stream: IO[bytes], file: InputFile) -> Iterator[str]:
    # A matrix has its sample names at the top. The other files have free text all the way down.
    encoding = _encoding(stream.read(_BLOCK if file.role == "expression" else 64 * _BLOCK), file)
    stream.seek(0)
    with io.TextIOWrapper(stream, encoding, errors="replace") as text:
        rest, size, count = "", 0, 0
        while block := text.read(_BLOCK):
            lines = block.split("\n")
            lines[0] = rest + lines[0]
            size, count = size + len(block), count + len(lines) - 1
            file.check(limits.LINE_SIZE, len(lines[0]))
            file.check(limits.UNPACKED_SIZE, size)
            file.check(limits.LINES, count)
            rest = lines.pop()
            yield from lines
        if rest:
            yield rest
