"""Where things are kept in a home, and the lock that gives a home to one driver."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from state.disk import StateError, if_disk_allows, make_folder, private


def state_folder(home: Path) -> Path:
    return home / "state"


def lock_file(home: Path) -> Path:
    return home / "state/drivers/aigen.lock"


def sessions_folder(home: Path, ioserver: str) -> Path:
    return home / "state/drivers/aigen" / ioserver / "sessions"


def variables_file(home: Path) -> Path:
    return home / "state/variables.json"


def recordings_folder(home: Path, camera: str) -> Path:
    return home / "state/recordings" / camera.lower()


def timeline_folder(home: Path) -> Path:
    return home / "state/timeline"


def audit_folder(home: Path) -> Path:
    return home / "state/audit"


def dataloggers_file(home: Path) -> Path:
    return home / "state/dataloggers.sqlite"


def sign_ins_file(home: Path) -> Path:
    return home / "state/sign-ins.json"


def assistant_folder(home: Path) -> Path:
    return home / "state/assistant"


def budgets_folder(home: Path) -> Path:
    return home / "state/budgets"


def project_draft_file(home: Path) -> Path:
    return home / "state/project-draft.json"


def code_editor_file(home: Path) -> Path:
    return home / "state/code-editor.json"


def logs_folder(home: Path) -> Path:
    return home / "state/logs"


@contextmanager
def locked(home: Path) -> Iterator[None]:
    """The kernel holds the lock, so a killed driver leaves none behind."""
    path = lock_file(home)
    with ExitStack() as stack:
        try:
            # The folder can be locked on any disk. Only the file's lock reaches other machines on a share.
            stack.callback(os.close, folder := os.open(home, os.O_RDONLY))
            fcntl.flock(folder, fcntl.LOCK_EX | fcntl.LOCK_NB)
            with if_disk_allows():
                make_folder(path.parent)
                file = stack.enter_context(open(path, "ab+", buffering=0, opener=private))
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                file.truncate(0)
                file.write(str(os.getpid()).encode())
        except BlockingIOError:
            raise StateError(f"another aigen driver is running on {home}{_holder(path)}") from None
        except FileExistsError as error:
            raise StateError(f"{error.filename} is not a folder; if it is a link to a disk, mount that") from error
        except OSError as error:
            raise StateError(f"cannot write in {path.parent}: {error.strerror}") from error
        yield


def _holder(lock: Path) -> str:
    with suppress(OSError, ValueError):
        if os.access(lock, os.W_OK):  # or it names an earlier one
            return f" (process {int(lock.read_text())})"
    return ""
