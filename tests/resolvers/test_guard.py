import os

import pytest

from resolvers.errors import Unavailable
from resolvers.guard import FileGuard

PRIVATE = [
    "home/config/aigen.ini",
    "home/config/other.txt",
    "home/state/drivers/aigen/aigen/sessions/s.jsonl",
    "home/.env",
    "root/config/aigen_profiles.ini",
    "root/hsyco.ini",
    "root/HSYCO.INI.bak",
    "root/hsyco - Copy.ini",
    "root/access.ini",
    "root/mqttbroker.ini",
    "root/hsyco.keys",
    "root/keys.data",
    "root/#hsyco.ini#",
    "root/Copy of access.ini",
    "root/hsyco_old.ini",
    "root/hsyco.bak",
    "root/hsyco.keys.txt",
    "root/server.key.bak (2)",
    "home/aigen.env",
]
PRIVATE_BY_NAME = ["elsewhere/.ssh/id_ed25519", "elsewhere/server.pem", "elsewhere/hsyco.ini"]


def write(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("contents")
    return path


@pytest.fixture
def read(tmp_path):
    (tmp_path / "root").mkdir()
    return lambda name: FileGuard(tmp_path / "home", tmp_path / "root").read(str(name), max_mb=1)


@pytest.mark.parametrize("name", PRIVATE + PRIVATE_BY_NAME)
def test_a_private_file_is_refused_by_any_spelling_or_symbolic_link(tmp_path, read, name):
    path = write(tmp_path / name)
    (tmp_path / "root/link.txt").symlink_to(path)
    (tmp_path / "root/folder").symlink_to(path.parent)
    for spelling in path, f"../root/./../{name}", "link.txt", f"folder/{path.name}", f"/proc/self/root{path}":
        with pytest.raises(Unavailable, match="never attached"):
            read(spelling)


@pytest.mark.parametrize("name", PRIVATE)
def test_and_by_a_hard_link(tmp_path, read, name):
    (tmp_path / "root/innocent.txt").hardlink_to(write(tmp_path / name))
    with pytest.raises(Unavailable, match="never attached"):
        read("innocent.txt")


def test_and_where_the_configuration_links_to(tmp_path, read):
    (tmp_path / "home/config").mkdir(parents=True)
    (tmp_path / "home/config/aigen.ini").symlink_to(write(tmp_path / "managed/site.conf"))
    with pytest.raises(Unavailable, match="never attached"):
        read(tmp_path / "managed/site.conf")


def test_the_drivers_environment_is_refused(read):
    with pytest.raises(Unavailable, match="never attached"):
        read("/proc/self/environ")


@pytest.mark.parametrize("name", ["pipe", ".", "/dev/zero"])
def test_only_regular_files_are_opened(tmp_path, read, name):
    os.mkfifo(tmp_path / "root/pipe")
    with pytest.raises(Unavailable, match="not a regular file"):
        read(name)


@pytest.mark.parametrize(
    "name",
    ["root/q1.key-figures.csv", "root/logs/state.csv", "root/access.log", "root/accessories.ini", "other/config/a.ini"],
)
def test_other_files_are_read_anywhere(tmp_path, read, name):
    write(tmp_path / name)
    assert read(f"../{name}") == b"contents"


def test_an_installation_may_be_in_a_dot_folder(tmp_path):
    home = write(tmp_path / ".local/aigen/notes.txt").parent
    assert FileGuard(home, home).read("notes.txt", max_mb=1) == b"contents"
