"""Audit records to fill a home with."""

from state.audit.format import Record, Summary


def record(number: int, time: int) -> Record:
    writes = [{"name": f"k.light.{number % 997}", "value": "1", "state": "done", "reason": ""}] * (number % 20 == 0)
    summary = Summary(time, "session", "ok", 1.2, f"aigen.session.s{number % 50}", "rule events.txt:12")
    summary = summary._replace(profile="p", model="a-model", input_tokens=900, cost=0.002, write_count=len(writes))
    texts = {"prompt": f"Who is at cam:entrance? Ring {number}", "answer": "A courier, holding a parcel."}
    return Record(summary, {"writes": writes} if writes else {}, frozenset(w["name"] for w in writes), texts)
