"""Reads and fills a home's audit."""

from datetime import UTC

from sim.provider import Answer, Call
from state.audit.filters import Filter
from state.audit.format import Record, Summary, files_of
from state.audit.reader import Reader
from state.audit.writer import Writer


def files(home):
    return files_of(home, 90, 1024)


def on_disk(home, **wanted):
    return list(Reader(files(home), UTC).all(Filter(**wanted)))


def holds(home, text, folder="state"):
    return [path.name for path in (home / folder).rglob("*") if path.is_file() and text.encode() in path.read_bytes()]


def record(id, texts=None, writes=(), lender="", **summary):
    summary = {"surface": "session", "status": "ok", "name": "aigen.session.s", "write_count": len(writes)} | summary
    listed = [{"name": name, "value": value, "state": "done", "reason": ""} for name, value in writes]
    return Record(Summary(id, **summary), {"writes": listed}, frozenset(dict(writes)), texts or {}, lender=lender)


def seed(home, records):
    writer = Writer(files(home))
    writer.write(list(records), set(), None)
    writer.close()


def calling(tool, **arguments):
    return Answer(calls=[Call(f"hsyco_{tool}", arguments)])


async def newest(manager, **wanted):
    """The newest record, whole."""
    page = await manager.get("/audit/records", count=1, **wanted)
    return await manager.get("/audit/record", id=page["records"][0]["id"])


def writes_of(record):
    return [(write["name"], write["value"], write["state"]) for write in record["writes"]]
