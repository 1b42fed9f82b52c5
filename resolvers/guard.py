"""Reads a file for a model, unless it is one that must stay in."""

import os
import re
import stat
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from io import BufferedReader
from pathlib import Path

from resolvers.backups import is_backup
from resolvers.cameras.pattern import PathPattern
from resolvers.errors import Unavailable
from resolvers.limits import MB

# With the additions that editors and people make for a backup: hsyco.ini~, #hsyco.ini#, Copy of hsyco.ini, hsyco.bak.
_BACKUP = r"(bak|backup|old|orig|save|copy|sw[op]|tmp)"
_SECRET_NAME = re.compile(
    r"(.*[\W_])?((hsyco|access|acl|mqttbroker|mqttbrokerauth|aigen)(?![a-z]).*\.ini|keys\.data)([\W_].*)?"
    rf"|(hsyco|access|acl|mqttbroker|mqttbrokerauth|aigen|aigen_profiles)\.{_BACKUP}"
    r"|license\.txt([\W_].*)?|id_(rsa|dsa|ecdsa|ed25519)"
    rf"|.*\.(keys?|pem|p12|pfx|jks|keystore|env)([~#]|\.txt|[._ -]{{1,3}}({_BACKUP}|\d+|\(\d+\)))*",
    re.IGNORECASE | re.DOTALL,
)
# A process's environment is a regular file in /proc.
_SYSTEM_FOLDERS = (Path("/proc"), Path("/run/credentials"), Path("/run/secrets"))


class FileGuard:
    def __init__(
        self,
        home: Path,
        root: Path,
        masked: Sequence[PathPattern] = (),
        shared: Sequence[Path] = (),
        recordings: Sequence[tuple[str, PathPattern]] = (),
        key_files: Sequence[Path] = (),
    ) -> None:
        """`masked` are the recordings of cameras with privacy masks, and `shared` the folders open to anyone."""
        self._masked, self._shared, self._recordings = masked, shared, recordings
        self.root, self._key_files = root.resolve(), key_files
        self._installations = {home.resolve(), self.root}
        # Found here, since the tools' child processes have a standard error of their own.
        self._standard_error: os.stat_result | None = None
        with suppress(OSError):
            self._standard_error = os.fstat(2)

    def read(self, name: str, max_mb: float, first_bytes: int = -1, *, anonymous: bool = False) -> bytes:
        with self.open(name, anonymous=anonymous) as file:
            if (size := os.fstat(file.fileno()).st_size) > max_mb * MB:
                raise Unavailable(f"it is larger than {max_mb:g} MB (limits.file_mb)")
            return file.read(size if first_bytes < 0 else first_bytes)

    @contextmanager
    def open(self, name: str | Path, *, anonymous: bool = False) -> Iterator[BufferedReader]:
        """`name` is absolute, or relative to the root. A failure while reading becomes Unavailable too."""
        try:
            path, status = self._checked(self.root / name, anonymous)
            # Not blocking, and compared again, in case something else has taken the name since.
            with os.fdopen(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb") as file:
                if not os.path.samestat(status, os.fstat(file.fileno())):
                    raise Unavailable("it was replaced while being read")
                if is_backup(file.fileno()):
                    raise Unavailable("it is a backup, which holds the configuration and the saved state")
                yield file
        except OSError as error:
            raise Unavailable(str(error.strerror).lower()) from error
        except ValueError as error:
            raise Unavailable("it is not a valid path") from error

    def hides(self, path: Path) -> bool:
        """Whether its name alone keeps a file or folder out of listings. Only `open` decides what is read."""
        return self._is_private(path) or self._is_masked(path)

    def camera_of(self, name: str) -> str:
        """The camera that recorded it or, failing that, whose recorder's folder it is in. Empty for other files."""
        written = self.root / name
        paths = Path(os.path.realpath(written)), Path(os.path.normpath(written))
        for belongs in PathPattern.covers, self._is_beside:
            for camera, pattern in self._recordings:
                if any(belongs(pattern, path) for path in paths):
                    return camera
        return ""

    def _is_beside(self, pattern: PathPattern, path: Path) -> bool:
        """As a recorder's thumbnails are. A folder that holds the whole installation is no recorder's."""
        folder = pattern.root.resolve()
        is_inside = path.is_relative_to(folder) or path.is_relative_to(pattern.root)
        return is_inside and not any(installation.is_relative_to(folder) for installation in self._installations)

    def _checked(self, written: Path, anonymous: bool) -> tuple[Path, os.stat_result]:
        path, plain = Path(os.path.realpath(written)), Path(os.path.normpath(written))
        # First, so that the refusal does not tell which files exist.
        if anonymous and not any(path.is_relative_to((self.root / folder).resolve()) for folder in self._shared):
            raise Unavailable("a message from MQTT can attach only files in the folders of attach.roots")
        written.stat()
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise Unavailable("it is not a regular file")
        if self._is_private(plain) or self._is_private(path) or self._is_alias(status):
            raise Unavailable("configuration, keys, saved state and hidden files are never attached")
        if self._standard_error and os.path.samestat(status, self._standard_error):
            raise Unavailable("it takes the driver's standard error, which can quote conversations")
        if self._is_masked(path) or self._is_masked(plain):
            raise Unavailable("it is a recording of a camera with a privacy mask; use a cam: token")
        return path, status

    def _is_masked(self, path: Path) -> bool:
        return any(pattern.covers(path) for pattern in self._masked)

    def _folders(self, name: str) -> list[Path]:
        return [(installation / name).resolve() for installation in self._installations]

    def _is_private(self, path: Path) -> bool:
        if any(path.is_relative_to(folder) for folder in (*self._folders("config"), *self._folders("state"))):
            return True
        # An installation may itself be in a dot folder, such as ~/.local.
        inside = [path.relative_to(folder) for folder in self._installations if path.is_relative_to(folder)]
        parts = min((relative.parts for relative in inside), key=len, default=path.parts)
        return (
            any(part.startswith(".") for part in parts)
            or any(path.is_relative_to(folder) for folder in _SYSTEM_FOLDERS)
            or _SECRET_NAME.fullmatch(path.name) is not None
        )

    def _is_alias(self, status: os.stat_result) -> bool:
        """Whether a private file is this same file, through a hard link or by being a link to it."""
        return any(
            os.path.samestat(status, path.stat())
            for path in self._private_files(with_state=status.st_nlink > 1)
            if os.path.exists(path)  # noqa: PTH110 - Path.exists raises where access is denied
        )

    def _private_files(self, *, with_state: bool) -> Iterator[Path]:
        yield from self._key_files
        for folder in self._installations:
            yield from (path for path in folder.glob("*") if path.name[0] == "." or _SECRET_NAME.fullmatch(path.name))
        for folder in self._folders("config") + (self._folders("state") if with_state else []):
            yield from folder.rglob("*")
