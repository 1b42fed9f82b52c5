"""A backup's file: a gzipped tar of a manifest, and then of the home under home/."""

import gzip
import io
import tarfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import IO, BinaryIO, NamedTuple

from pydantic import AwareDatetime, BaseModel, ValidationError

from driver.config import settings
from resolvers.backups import BACKUP_MARK, is_backup
from state.disk import StateError

# It goes up with any store's own number, so that a restore need not look into them all.
FORMAT = 1
HOME = PurePosixPath("home")
_MANIFEST = "aigen-backup.json"
_MAX_MANIFEST = 1 << 20
_COMPRESSION = 3


class _Header(BaseModel):
    format: int


class Manifest(_Header):
    version: str  # of aigen
    made: AwareDatetime
    owner: str


class Member(NamedTuple):
    name: PurePosixPath  # in the home
    info: tarfile.TarInfo
    content: IO[bytes] | None  # to be read before the next member


@contextmanager
def writing(file: BinaryIO, manifest: Manifest) -> Iterator[tarfile.TarFile]:
    with gzip.GzipFile(BACKUP_MARK, "wb", _COMPRESSION, file) as packed, tarfile.open(fileobj=packed, mode="w") as tar:
        data, info = manifest.model_dump_json().encode(), tarfile.TarInfo(_MANIFEST)
        info.size, info.mtime = len(data), int(manifest.made.timestamp())
        tar.addfile(info, io.BytesIO(data))
        yield tar


def require_intact(path: Path) -> None:
    """Before the tar is read, since a damaged header can fail there in any way. Raises StateError."""
    with _unzipped(path) as packed:
        packed.seek(0, io.SEEK_END)  # where the checksum is


@contextmanager
def reading(path: Path) -> Iterator[tuple[Manifest, Iterator[Member]]]:
    """Raises StateError unless it is a sound backup, which is known only once the members have run out."""
    with _unzipped(path) as packed, tarfile.open(fileobj=packed, mode="r:") as tar:
        yield _manifest(path, tar), _members(path, tar, packed)


@contextmanager
def _unzipped(path: Path) -> Iterator[gzip.GzipFile]:
    with path.open("rb") as file:
        if not is_backup(file.fileno()):
            raise StateError(f"{path} is not a backup that `aigen backup` wrote")
        try:
            with gzip.GzipFile(fileobj=file) as packed:
                yield packed
        except (EOFError, gzip.BadGzipFile, zlib.error, tarfile.TarError, ValidationError) as error:
            raise StateError(f"{path} is damaged or incomplete; use another backup") from error


def _manifest(path: Path, tar: tarfile.TarFile) -> Manifest:
    first = tar.next()
    content = tar.extractfile(first) if first and first.isreg() else None
    data = content.read(_MAX_MANIFEST) if content else b""
    if (found := _Header.model_validate_json(data).format) > FORMAT:
        raise StateError(f"{path} has format {found}, from a later version of aigen; install that to restore it")
    return Manifest.model_validate_json(data)


def _members(path: Path, tar: tarfile.TarFile, packed: gzip.GzipFile) -> Iterator[Member]:
    """Each lies in a folder that came before it, so none can be reached through a link or leave the home."""
    is_folder = {HOME: True}
    while info := tar.next():
        name = PurePosixPath(info.name)
        is_plain = info.isreg() or info.isdir() or (info.issym() and name.parts[1:2] not in (("config",), ("state",)))
        if not is_plain or not is_folder.get(name.parent) or name.name == ".." or name in is_folder:
            raise StateError(f"{path} holds {info.name!r}, which has no place in a home; use another backup")
        is_folder[name] = info.isdir()
        yield Member(name.relative_to(HOME), info, tar.extractfile(info) if info.isreg() else None)
    packed.seek(0, io.SEEK_END)  # it may have changed since it was found intact
    if HOME / settings.FILE not in is_folder:
        raise StateError(f"{path} holds no {settings.FILE}; use another backup")
