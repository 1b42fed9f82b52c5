import asyncio
import io
import os
import re
from contextlib import ExitStack
from pathlib import Path

import pytest
from PIL import Image

from driver.site.files.text import BLOCK, MAX_LINE
from tests.support.installation import directly, root_of, start, write
from tests.support.processes import is_alive
from tests.support.site import KEY
from tests.support.time import until

STAMP = "2027.01.02 10:00:00.000 - "
SLOW_PATTERN = "(a+)+$"


def picture(size=(8, 8)):
    output = io.BytesIO()
    Image.new("RGB", size, "red").save(output, "PNG")
    return output.getvalue()


async def test_a_file_is_read_in_pages_and_from_its_end(site):
    write(root_of(site) / "logs/a.csv", "".join(f"row {n}\n" for n in range(1, 251)))
    call = await start(site)
    assert (await call("file_read", path="logs/a.csv", offset=10, limit=2)).splitlines() == [
        "'logs/a.csv' has 250 lines",
        "11: row 11",
        "12: row 12",
        "(238 more lines: call again with offset=12)",
    ]
    assert (await call("file_read", path="/logs\\a.csv", offset=-1)).splitlines()[1:] == ["250: row 250"]
    assert "No lines at offset=900" in await call("file_read", path="logs/a.csv", offset=900)


async def test_following_the_footers_gives_the_whole_file_across_long_lines(site):
    lines = ["first", "".join(f"è{n} " for n in range(250)), "last"]
    write(site.home / "long.json", "\n".join(lines))
    call = await start(site, "limits.tool_result_bytes = 1024")
    read, position = {}, {"offset": 0}
    while position:
        page = await call("file_read", path="long.json", **position)
        for number, text in re.findall(r"^(\d+): (.*)", page, re.MULTILINE):
            read[number] = read.get(number, "") + text
        position = dict(re.findall(r"(offset|column)=(\d+)", page))
    assert list(read.values()) == lines


async def test_a_file_in_another_encoding_is_named_but_a_log_is_read(site):
    for encoding in "utf-8-sig", "utf-16", "cp1252":
        write(site.home / f"{encoding}.TXT", "Caffè\r\nPerché €\r\n".encode(encoding))
    write(site.home / "a.log", b"Caff\xe8\n" + "Perché €\n".encode())
    call = await start(site)
    found = await call("file_search", query="PERCHÉ €")
    assert "utf-8-sig.TXT | 2 | Perché €" in found and "a.log | 2 | Perché €" in found
    for name in "utf-16.TXT", "cp1252.TXT":
        refusal = f"{name!r}: it is not UTF-8 text; save the file as UTF-8"
        assert refusal in found and refusal in await call("file_read", path=name)
    assert "1: Caff\ufffd\n" in await call("file_read", path="a.log")


async def test_a_wrong_path_leads_to_the_right_one(site):
    write(root_of(site) / "logs/energy.csv", "time,kWh\n")
    write(root_of(site) / "hsyco.keys", "private")
    call = await start(site)
    assert "did you mean 'logs/energy.csv'?" in await call("file_read", path="Energy.CSV")
    assert "\nlogs/energy.csv | 9 | 20" in await call("file_read", path="logs")
    assert (await call("file_read")).splitlines()[2:] == ["logs/"]


async def test_nothing_outside_the_allow_list_is_read_or_searched(site, tmp_path):
    root, outside = root_of(site), write(tmp_path / "outside/a.txt", "marker")
    private = [site.home / "state/a.txt", site.home / "config/a.txt", root / ".git/a.txt", root / "license.txt"]
    for path in *private, root / "run.sh", tmp_path / "shared/a.txt":
        write(path, "marker")
    (root / "link.txt").symlink_to(outside)
    (root / "folder").symlink_to(outside.parent)
    (root / "script.txt").symlink_to(root / "run.sh")
    (root / "saved.txt").symlink_to(private[0])
    (root / "hard.txt").hardlink_to(private[0])
    os.mkfifo(root / "pipe.txt")
    call = await start(site, "files.folders = ../shared")
    refusals = {
        "outside the folders": [str(outside), "../outside/a.txt", "../outside/absent.txt", "link.txt", "folder/a.txt"],
        "saved state": ["state/a.txt", "state/absent.txt", "saved.txt", "hard.txt"],
        "only these types": ["script.txt"],
        "not a regular file": ["pipe.txt"],
        "not a valid path": ["a\0.txt"],
    }
    for reason, paths in refusals.items():
        for path in paths:
            assert reason in await call("file_read", path=path), path
    found = await call("file_search", query="marker")
    assert found.endswith("path | line | text\na.txt | 1 | marker")
    assert "3 of the files could not be read" in found


async def test_secrets_are_masked_before_a_page_is_cut_or_searched(site):
    write(site.home / "a.js", f'call("{KEY}");\nconst password = "hunter2";\n')
    call = await start(site)
    assert (await call("file_read", path="a.js", column=5)).splitlines()[1:] == [
        '1: "***");',
        "2: const password = ***;",
    ]
    for query, regex in (KEY[:14], False), ("hunter", False), (r'= "h|\*\*\*\*', True):
        assert (await call("file_search", query=query, regex=regex)).startswith("Matching lines: 0 ")


async def test_a_conversation_stays_out_of_a_log_even_across_blocks(site):
    answer = "the courier said\n" * (BLOCK // 16)
    log = f"{STAMP}IO aigen.session.s.response = A courier\n{answer}{STAMP}GET http://a:hunter2@cam/ failed\n"
    write(root_of(site) / "logs/2027/0102-message.log", log)
    write(site.home / "copy.txt", log)
    call = await start(site)
    assert (await call("file_search", query="courier")).startswith("Matching lines: 0 (files searched: 3)")
    page = await call("file_read", path="logs/2027/0102-message.log", offset=-2)
    assert re.findall(r"^\d+: (.*)", page, re.M) == ["[conversation, not shown]", f"{STAMP}GET http://***@cam/ failed"]


async def test_a_search_counts_every_match_and_shows_a_page(site):
    write(site.home / "a.log", "".join(f"pump {n} failed\nok\n" for n in range(30)))
    write(site.home / "www/b.txt", "x" * 500 + " Pump 1 FAILED")
    call = await start(site, profile="p.tools = runtime_files")
    found = (await call("file_search", query=r"pump \d+ failed", regex=True, limit=1)).splitlines()
    assert found[:2] == [
        "Matching lines: 31 (files searched: 2)",
        "Files that match: 2. Most in: a.log 30, www/b.txt 1",
    ]
    assert (await call("file_search", query="failed", path="*.log", offset=29)).endswith("a.log | 59 | pump 29 failed")
    assert "www/b.txt | 1, column 421 | xxx" in await call("file_search", query="pump", path="www")
    assert "regex=true" in await call("file_search", query="pump.*failed")
    assert "not a regular expression" in await call("file_search", query="(", regex=True)
    assert "no text file to search" in await call("file_search", query="pump", path="*.csv")


async def test_a_slow_pattern_ends_at_the_deadline_with_what_it_found(site):
    write(site.home / "a.txt", "aa\n" + "a" * 60 + "!\n")
    call = await start(site, "limits.tool_seconds = 3")
    found = await call("file_search", query=SLOW_PATTERN, regex=True, path="a.txt")
    assert "at least 1" in found and "stopped after 1.5 s, in a.txt" in found and found.endswith("a.txt | 1 | aa")


async def test_a_cancelled_search_leaves_no_process(site):
    write(site.home / "a.txt", "a" * 60 + "!\n")
    site.configure()
    children = Path(f"/proc/self/task/{os.getpid()}/children")
    before = set(children.read_text().split())
    with directly(site, "ioserver") as call:
        search = asyncio.create_task(call("file_search", query=SLOW_PATTERN, regex=True, path="a.txt"))
        (child,) = await until(lambda: set(children.read_text().split()) - before)
        search.cancel()
        await asyncio.wait([search])
    assert not is_alive(child)


async def test_an_image_is_scaled_and_reaches_the_model(site):
    write(root_of(site) / "www/plan.png", picture((2560, 20)))
    write(root_of(site) / "www/notes.png", "not a picture")
    write(root_of(site) / "www/notes.txt", "text")
    write(site.home / "door/20270102100000.png", picture())
    write(site.home / "door/20270102100000.jpg", picture())
    camera = "camera.door.recordings = door/%Y%m%d%H%M%S.jpg\ncamera.door.mask.street = 0%, 0%, 50%, 50%"
    call = await start(site, camera, "p.base_capabilities = image, tools")
    assert (await call("image_read", path="www/plan.png")).startswith("www/plan.png, saved 20")
    (image,) = (image for message in site.stand_in.requests[-1].messages for image in message.images)
    assert Image.open(io.BytesIO(image)).size == (1280, 10)
    assert "not a whole picture" in await call("image_read", path="www/notes.png")
    assert "only these types" in await call("image_read", path="www/notes.txt")
    assert "masked camera's recordings" in await call("image_read", path="door/20270102100000.jpg")
    assert ".jpg" not in await call("image_read")


async def test_occupants_get_only_the_images_of_www_and_the_added_folders(site, tmp_path):
    root = root_of(site)
    for path in root / "www/plan.png", tmp_path / "shared/menu.png", root / "motion/door.png", site.home / "own.png":
        write(path, picture())
    (root / "www/link.png").symlink_to(root / "motion/door.png")
    site.configure(f"hsyco.root = {root}\nfiles.folders = ../shared")
    with directly(site, "client") as call:
        for path in "www/plan.png", "menu.png":
            assert (await call("image_read", path=path)).images
        for path in "www/../motion/door.png", "www/link.png", "own.png", "doors.png":
            refusal = await call("image_read", path=path)
            assert refusal.failed and "did you mean 'motion" not in refusal.text
        assert (await call("image_read")).text.startswith("Images, newest first: 2\n")


@pytest.mark.slow
async def test_a_log_of_200_mb_is_paged_and_searched(site):
    block = "".join(f"{STAMP}IO k.light.{n} = 1\n" for n in range(999)) + f"{STAMP}GET http://a:hunter2@cam/\n"
    count = (200 << 20) // len(block)
    write(site.home / "big.log", block * count + f"{STAMP}boiler fault\n")
    call = await start(site, "limits.tool_seconds = 110")
    last = count * 1000 + 1
    assert (await call("file_read", path="big.log", offset=-1)).endswith(f"{last}: {STAMP}boiler fault")
    assert f"big.log | {last} | " in await call("file_search", query="Boiler")
    found = await call("file_search", query=r"light\.99[78] |hunter", regex=True, path="big.log")
    assert found.startswith(f"Matching lines: {2 * count} ")


async def test_an_endless_line_is_cut_and_the_next_keeps_its_number(site):
    write(site.home / "a.json", "1, " * (MAX_LINE // 2) + "\nnext\n")
    found = await (await start(site))("file_search", query="too long|next", regex=True, path="a.json")
    assert "too long to read]" in found and found.endswith("a.json | 2 | next")


async def test_a_folder_that_cannot_be_listed_is_not_taken_for_an_empty_one(site):
    write(site.home / "a.txt", "")
    call = await start(site, "files.folders = ../unmounted")
    gap = "Incomplete: the folder 'unmounted' cannot be listed: no such file or directory."
    assert gap in await call("file_read")
    assert gap in await call("image_read")
    assert re.match(rf"Matching lines: at least 0 .*\n{gap}", await call("file_search", query="pump"))
    assert "'unmounted' cannot be listed" in await call("file_search", query="pump", path="*.csv")


async def test_the_file_that_takes_standard_error_is_not_read(site):
    path = write(root_of(site) / "aigen.log", "Traceback: zq-prompt\n")
    write(root_of(site) / "other.log", "Traceback: plain\n")
    site.configure(f"hsyco.root = {root_of(site)}")
    with ExitStack() as stack:
        with path.open("a") as file, ExitStack() as redirection:
            redirection.callback(os.close, usual := os.dup(2))
            redirection.callback(os.dup2, usual, 2)
            os.dup2(file.fileno(), 2)
            call = stack.enter_context(directly(site, "manager"))
        assert "the driver's standard error" in (await call("file_read", path="aigen.log")).text
        found = (await call("file_search", query="Traceback")).text
    assert "plain" in found and "zq-prompt" not in found
