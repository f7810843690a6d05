"""An input file, whatever it is packed in."""

import hashlib
import lzma
import re
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import IO, Any, TypeVar
from zipfile import BadZipFile, ZipFile

from isal import isal_zlib

from pathtracer_core import limits
from pathtracer_core.compute.isolation import isolated
from pathtracer_core.errors import InputError, examples, suggestion
from pathtracer_core.findings import Finding, remark
from pathtracer_core.settings import Settings

Result = TypeVar("Result")

#: By input: the setting that names its sheet, and what people call that sheet.
_SHEETS = {
    "expression": ("sheet", r"expr|matrix|count|tpm|fpkm|rna|prot|abundance|score|^data$"),
    "phenotype": ("phenotype_sheet", r"pheno|clinic|sample|meta|patient|^data$"),
    "gene_sets": ("gene_set_sheet", r"sets?\b|pathway|signature|gm[tx]|^data$"),
    "probe_table": (None, r"probe|annot|^data$"),
}
_DAMAGE: Any = (OSError, EOFError, NotImplementedError, zlib.error, isal_zlib.error, lzma.LZMAError, BadZipFile)
_SIGNATURES = {b"PAR1\x15": "parquet", b"\xd0\xcf\x11\xe0\xa1": "workbook", b"\x89HDF\r": "h5ad"}
_CLUTTER = re.compile(r"(^|/)(\.[^./]|__MACOSX|readme|licen[cs]e)|/$", re.IGNORECASE)


@dataclass(frozen=True)
class InputFile:
    path: Path
    #: expression, phenotype, gene_sets or probe_table.
    role: str
    settings: Settings
    #: What was decided while opening it.
    findings: list[Finding] = field(default_factory=list)
    #: For a file inside `path`, which is a folder or this zip: its name there.
    member: str = ""
    archive: ZipFile | None = None

    @property
    def name(self) -> str:
        return self.member or self.path.name or self.path.resolve().name

    def open(self) -> IO[bytes]:
        if self.archive is None:
            return (self.path / self.member).open("rb")
        if self.archive.getinfo(self.member).flag_bits & 1:
            raise self.error("is protected by a password. Unpack it first.")
        return self.archive.open(self.member)

    @cached_property
    def container(self) -> str:
        """folder, zip, parquet, h5ad or workbook, by its content; or none, for a text file, which may be compressed."""
        if self.member or self.path.is_dir():
            return "none" if self.member else "folder"
        with self.reading(), self.open() as stream:
            if (start := stream.read(5)).startswith(b"PK\x03\x04"):
                return "workbook" if "xl/workbook.xml" in ZipFile(stream).namelist() else "zip"
        return _SIGNATURES.get(start, "none")

    @property
    def kind(self) -> str:
        """How its cells are read: parquet, h5ad, workbook or text."""
        return self.container if self.container in ("parquet", "h5ad", "workbook") else "text"

    @contextmanager
    def members(self) -> Iterator[list["InputFile"]]:
        """The files of a folder or a zip, by name, without its hidden files and notes. Any other file has none."""
        if self.container == "zip":
            with self.reading(), ZipFile(self.path) as archive:
                self.check(limits.UNPACKED_SIZE, sum(member.file_size for member in archive.infolist()))
                yield self._members(archive.namelist(), archive)
        else:
            inside = self.path.rglob("*") if self.container == "folder" else ()
            yield self._members((path.relative_to(self.path).as_posix() for path in inside if path.is_file()), None)

    def _members(self, names: Iterable[str], archive: ZipFile | None) -> list["InputFile"]:
        names = [name for name in islice(names, 10 * limits.SAMPLES.most + 1) if not _CLUTTER.search(name)]
        # Each sample may bring a few other files, such as logs.
        self.check(limits.SAMPLES, len(names) / 5)
        return [replace(self, member=name, archive=archive) for name in sorted(names)]

    @contextmanager
    def reading(self, *damage: Any) -> Iterator[None]:
        """Puts a library's complaints about the file, `damage` among them, in our own words."""
        try:
            yield
        except InputError:
            raise
        except PermissionError as error:
            raise self.error("may not be read. Check its permissions.") from error
        except _DAMAGE + damage as error:
            raise self.error("is damaged or was cut short. Download or save it again.") from error

    def error(self, predicate: str, setting: str | None = None, choices: Sequence[str] = ()) -> InputError:
        """The error whose message reads on from the file's name."""
        if self.role == "probe_table":
            return InputError(f"'{self.name}' {predicate}", source="expression", setting=setting or self.role)
        return InputError(f"'{self.name}' {predicate}", source=self.role, setting=setting, choices=choices)

    def check(self, limit: limits.Limit, amount: float) -> None:
        limit.check(amount, self.name, self.role)

    def note(self, predicate: str, names: Sequence[str] = ()) -> None:
        finding = remark(f"'{self.name}' {predicate}", names)
        if finding not in self.findings:
            self.findings.append(finding)

    def choose_part(self, names: Sequence[str], kind: str) -> str:
        """Which sheet of a workbook, or file of a zip, to read."""
        setting, usual = _SHEETS[self.role]
        if wanted := setting and getattr(self.settings, setting):
            alike = [name for name in names if name.strip().casefold() == wanted.strip().casefold()]
            if not alike:
                raise self.error(f"has no {kind} '{wanted}' with a table in it. {suggestion(wanted, names)}", setting)
            return alike[0]
        if not names:
            raise self.error(f"has no {kind} with a table in it. Check that it is the right file.")
        if len(names) == 1:
            return names[0]
        likely = [name for name in names if re.search(usual, name, re.IGNORECASE)]
        if len(likely) != 1:
            raise self.error(f"has several {kind}s: {examples(names, 12)}. Name the one to read.", setting, names)
        self.note(f"has several {kind}s, and this one was read", likely)
        return likely[0]

    def read_with(self, reader: Callable[..., Result], *arguments: Any) -> Result:
        """`reader(self, *arguments)`. Every file is read through this, which the server does in another process."""
        source = "expression" if self.role == "probe_table" else self.role
        return isolated(reader, self, *arguments, name=self.name, source=source)

    def source(self) -> dict[str, str]:
        """What a run records of this file."""
        if self.container != "folder":
            return {"name": self.name, "sha256": _digest(self.path)}
        with self.members() as members:
            listing = "".join(f"{_digest(self.path / member.name)}  {member.name}\n" for member in members)
        return {"name": self.name, "sha256": hashlib.sha256(listing.encode(errors="replace")).hexdigest()}


def _digest(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def input_file(path: object, role: str, settings: Settings) -> InputFile:
    """The file at a path, once it is known to be there and within the size limit."""
    if not isinstance(path, str | Path):
        raise InputError(f"Give a path, a pandas DataFrame or an AnnData, not a {type(path).__name__}.", source=role)
    file = InputFile(Path(path), role, settings)
    try:
        size = file.path.stat().st_size
    except (OSError, ValueError) as error:
        raise file.error("was not found. Check its name and folder.") from error
    file.check(limits.FILE_SIZE, size)
    return file
