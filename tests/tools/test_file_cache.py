from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given, strategies

from datapoints.refusal import Refused
from driver.config.load import load
from driver.site.cache import FileCache
from driver.site.files.names import mime_of, safe_name
from driver.site.visitors import MANAGER, Person
from tests.support.site import configure

FIRST, SECOND = Person("client", "first"), Person("client", "second")
KB = bytes(1024)


@pytest.fixture
def now():
    return [datetime(2027, 1, 1, tzinfo=UTC)]


@pytest.fixture
def cache(tmp_path, now):
    configure(tmp_path, 1, "ollama", "http://127.0.0.1:1", "assistant.cache.mb = 1\nlimits.file_mb = 0.5")
    return FileCache(load(tmp_path), lambda: now[0])


@pytest.mark.parametrize(("kind", "hours"), [("upload", 4), ("generated", 1)])
def test_a_file_expires_on_time_however_often_it_is_read(cache, now, kind, hours):
    file = cache.add(kind, "s", MANAGER, "a.txt", b"a")
    now[0] += timedelta(hours=hours, microseconds=-1)
    assert cache.get(file.id) == file and cache.of("s", kind) == [file] and not cache.of("other", kind)
    now[0] += timedelta(microseconds=1)
    assert cache.get(file.id) is None


@pytest.mark.parametrize(
    "use",
    [
        lambda cache: cache.add("upload", "t", FIRST, "b", b""),
        lambda cache: cache.remove("absent"),
        lambda cache: cache.of("t", "upload"),
        lambda cache: cache.get("absent"),
    ],
)
def test_every_use_frees_what_has_expired(cache, now, use):
    file = cache.add("generated", "s", MANAGER, "a.txt", b"a")
    now[0] += timedelta(hours=2)
    use(cache)
    now[0] -= timedelta(hours=2)
    assert cache.get(file.id) is None


@pytest.mark.parametrize("owner", [MANAGER, FIRST])
def test_each_kind_has_its_own_count_and_the_oldest_go(cache, owner):
    uploads = [cache.add("upload", "s", owner, "a", b"") for _ in range(130)]
    generated = [cache.add("generated", "s", owner, "a", b"") for _ in range(65)]
    assert (cache.of("s", "upload"), cache.of("s", "generated")) == (uploads[-128:], generated[-64:])


def test_the_oldest_of_either_kind_make_room_in_bytes(cache):
    files = [cache.add(kind, "s", MANAGER, "a", 256 * KB) for kind in ("generated", "upload") * 2]
    assert all(cache.get(file.id) for file in files)
    files.append(cache.add("upload", "s", MANAGER, "a", 257 * KB))
    assert [bool(cache.get(file.id)) for file in files] == [False, False, True, True, True]


@pytest.mark.parametrize(("size", "kept"), [(0, 126), (100, 8)])
def test_an_occupants_flood_pushes_out_only_their_own(cache, size, kept):
    theirs = [cache.add("upload", "t", owner, "a", 100 * KB) for owner in (MANAGER, SECOND)]
    flood = [cache.add("upload", "s", FIRST, "a", size * KB) for _ in range(300)]
    assert (cache.of("t", "upload"), cache.of("s", "upload")) == (theirs, flood[-kept:])
    theirs.append(cache.add("upload", "t", SECOND, "a", 100 * KB))
    assert cache.of("t", "upload") == theirs


@pytest.mark.parametrize(
    ("sizes", "setting"), [([1, 513], "0.5 MB .limits.file_mb"), ([400] * 3, "cache.mb"), ([0] * 65, "at most 64")]
)
def test_what_is_refused_stores_and_evicts_nothing(cache, sizes, setting):
    kept = cache.add("generated", "s", MANAGER, "a", 512 * KB)
    with pytest.raises(Refused, match=setting):
        cache.add_all("generated", "s", MANAGER, [("b", size * KB) for size in sizes])
    assert cache.of("s", "generated") == [kept]


@pytest.mark.parametrize(
    ("written", "name", "mime"),
    [
        ("../../etc/notes.TXT", "notes.TXT", "text/plain"),
        ("C:\\fakepath\\citta\u0300 1.csv", "città 1.csv", "text/csv"),
        ("bill\u202efdp.bin", "billfdp.bin", "application/octet-stream"),
        ('a\r\nb\0"c".md. ', "a b_c_.md", "text/markdown"),
        ("è" * 300 + ".xls", "è" * 98 + ".xls", "application/vnd.ms-excel"),
        ("..", "file", "application/octet-stream"),
        (".pdf", "file.pdf", "application/pdf"),
    ],
)
def test_a_name_is_made_safe_and_gives_the_type(cache, written, name, mime):
    file = cache.add("upload", "s", MANAGER, written, b"")
    assert (file.name, file.mime) == (name, mime)


@given(strategies.text(strategies.characters(), max_size=300))
def test_any_name_can_be_saved(written):
    name = safe_name(written)
    assert name.isprintable() and 0 < len(name.encode()) <= 200 and not set(name) & set("/\\") and mime_of(name)
