"""Makes a home what a backup holds, and keeps what it held before."""

import os
import pwd
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

from driver.config.properties import ConfigError
from driver.operation import archive
from driver.operation.layout import Layout, layout_of
from driver.operation.moving import move
from driver.operation.survey import REPLACED, RESTORING, SQLITE_JOURNALS, Survey
from state import budgets, disk
from state.disk import StateError
from state.home import budgets_folder, lock_file, locked, state_folder


def restore(home: Path, source: Path, now: datetime, user: pwd.struct_passwd | None) -> Iterator[str]:
    """Gives the lines of its report. Raises StateError."""
    aside = None
    try:
        archive.require_intact(source)
        with archive.reading(source) as (manifest, members):
            size = sum(member.info.size for member in members)
        owner = _owner(home, manifest, user)
        _check_room(home, size)
        home.parent.mkdir(parents=True, exist_ok=True)  # not private, or the driver's user could not reach the home
        disk.make_folder(home)
        with locked(home), TemporaryDirectory(prefix=RESTORING, dir=home) as scratch:
            _unpack(source, staged := Path(scratch))
            _keep_spending(home, staged)
            aside = Path(mkdtemp(prefix=f"{REPLACED}{now:%Y%m%d-%H%M%S}-", dir=home))
            is_replaced = _Swap(home, staged, aside).run(owner)
    except OSError as error:
        reason = f"nothing was restored: {error.filename or home}: {error.strerror or error}"
        if aside and aside.exists():
            reason += f"; what could not be put back is in {aside}, so keep that"
        raise StateError(reason) from error
    made = f"{manifest.made.astimezone(now.tzinfo):%Y-%m-%d %H:%M}"
    yield f"restored {home} as aigen {manifest.version} had it at {made}" + (f", for {owner.pw_name}" if owner else "")
    if is_replaced:
        yield f"What it replaced is in {aside}; remove that when all is well."
    yield "No sign-in was restored. Budgets count the backup's use or this home's, whichever is more."
    yield from _lacks(home)


def _owner(home: Path, manifest: archive.Manifest, user: pwd.struct_passwd | None) -> pwd.struct_passwd | None:
    """Only root can give files away."""
    if os.geteuid():
        if user and user.pw_uid != os.geteuid():
            raise StateError(f"only root can restore for {user.pw_name}")
        return None
    with suppress(FileNotFoundError, KeyError):
        return user or pwd.getpwuid(home.stat().st_uid)
    with suppress(KeyError):
        return pwd.getpwnam(manifest.owner)
    raise StateError(f"this machine has no user {manifest.owner!r}, whose home it was; name the driver's with --user")


def _check_room(home: Path, size: int) -> None:
    nearest = next(folder for folder in (home, *home.parents) if folder.exists())
    if size > (free := shutil.disk_usage(nearest).free):
        raise StateError(f"the backup holds {size / 1e6:,.0f} MB, and {nearest} has {free / 1e6:,.0f} MB free")


def _unpack(source: Path, staged: Path) -> None:
    with archive.reading(source) as (_, members):
        for name, info, content in members:
            path = staged / name
            if content:
                with open(path, "xb", opener=disk.private) as file:
                    shutil.copyfileobj(content, file)
                path.chmod(info.mode & 0o777)
                os.utime(path, (info.mtime, info.mtime))
            elif info.isdir():
                path.mkdir()
                path.chmod(info.mode & 0o777 | 0o700)
            else:
                path.symlink_to(info.linkname)
    disk.make_folder(state_folder(staged))


def _keep_spending(home: Path, staged: Path) -> None:
    """Going back to last week must not give back what was spent since."""
    found: list[budgets.Saved] = []
    for folder in budgets_folder(home), budgets_folder(staged):
        with suppress(StateError):
            found += filter(None, [budgets.read(folder)])
    if found:
        budgets.write(budgets_folder(staged), budgets.most_of(found))


class _Swap:
    def __init__(self, home: Path, staged: Path, aside: Path) -> None:
        self._home, self._staged, self._aside = home, staged, aside
        self._out: list[Path] = []  # relative, as are the rest
        self._in: list[Path] = []
        self._survey = Survey(Layout(home, home))
        with suppress(ConfigError):
            self._survey = Survey(layout_of(home))
        # A journal that stayed would be played over the restored database.
        tops = sorted({Path(path.name + ending) for path in staged.iterdir() for ending in ("", *SQLITE_JOURNALS)})
        for _ in self._survey.paths(home / name for name in tops):
            pass
        left_out = (path.relative_to(home) for path in self._survey.left_out)
        self._staying = {name for name in left_out if not os.path.lexists(staged / name)}
        self._staying.add(lock_file(Path()))
        self._holders = {folder for name in self._staying for folder in name.parents}
        # The configuration goes first and comes last, so that after a power cut no driver starts on half a home.
        for name in sorted(tops, key=lambda name: name != Path("config")):
            self._plan(name)

    def run(self, owner: pwd.struct_passwd | None) -> bool:
        """Whether anything was replaced. After a failure, all is put back."""
        with ExitStack() as undo:
            undo.callback(self._remove_empty_aside)
            os.sync()
            moves = [(self._home / name, self._aside / name) for name in self._out]
            moves += [(self._staged / name, self._home / name) for name in reversed(self._in)]
            for source, target in moves:
                disk.make_folder(target.parent)
                move(source, target, undo)
            if owner:
                self._give(owner)
            undo.pop_all()
        if not self._out:
            self._remove_empty_aside()
        os.sync()
        return bool(self._out)

    def _plan(self, name: Path) -> None:
        old, new = self._home / name, self._staged / name
        if name in self._staying:
            return
        # A folder that is on a disk of its own stays there.
        is_elsewhere = old.is_mount() or (old.is_symlink() and self._survey.is_own(old))
        if old.is_dir() and (name in self._holders or is_elsewhere) and not (new.is_symlink() or new.is_file()):
            for child in sorted({path.name for folder in (old, new) for path in folder.glob("*")}):
                self._plan(name / child)
        else:
            self._out += [name] * os.path.lexists(old)
            self._in += [name] * os.path.lexists(new)

    def _give(self, owner: pwd.struct_passwd) -> None:
        paths = [self._home]
        for top in self._aside, state_folder(self._home).resolve(), *(self._home / name for name in self._in):
            paths += [top] if top.is_symlink() else [top, *top.rglob("*")]
        for path in paths:
            os.chown(path, owner.pw_uid, owner.pw_gid, follow_symlinks=False)

    def _remove_empty_aside(self) -> None:
        for folder in *sorted(self._aside.rglob("*/"), reverse=True), self._aside:
            with suppress(OSError):
                folder.rmdir()


def _lacks(home: Path) -> Iterator[str]:
    try:
        layout = layout_of(home)
    except ConfigError as error:
        yield f"Warning: the driver will not start on this configuration: {error}"
        return
    for option, path in layout.written + layout.read:
        if not layout.is_inside(path) and not os.path.lexists(path):
            yield f"Warning: this machine has no {path} ({option})"
    if layout.variables:
        yield f"The secrets of {', '.join(layout.variables)} must be in the driver's environment."
