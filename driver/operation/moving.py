"""Moves that can be taken back, between disks too. At every moment, one whole copy exists."""

import errno
import os
import shutil
from contextlib import ExitStack
from pathlib import Path


def move(source: Path, target: Path, undo: ExitStack) -> None:
    """Not shutil.move, which after a failure leaves half a folder at either end, and gives what it copies to root."""
    try:
        source.rename(target)
    except OSError as error:
        if error.errno != errno.EXDEV:
            raise
    else:
        undo.callback(target.rename, source)
        return
    try:
        _copy(source, target)
    except BaseException:
        _remove(target)
        raise
    undo.callback(_take_back, source, target)
    os.sync()
    _remove(source)


def _take_back(source: Path, target: Path) -> None:
    _copy(target, source)
    os.sync()
    _remove(target)


def _copy(source: Path, target: Path) -> None:
    """Whatever is there already stays."""
    if _is_folder(source):
        target.mkdir(0o700, exist_ok=True)
        for child in source.iterdir():
            _copy(child, target / child.name)
        shutil.copystat(source, target)
    elif not os.path.lexists(target):
        shutil.copy2(source, target, follow_symlinks=False)
    if not os.geteuid():
        status = source.lstat()
        os.chown(target, status.st_uid, status.st_gid, follow_symlinks=False)


def _remove(path: Path) -> None:
    if _is_folder(path):
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def _is_folder(path: Path) -> bool:
    return path.is_dir() and not path.is_symlink()
