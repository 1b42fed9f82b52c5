import asyncio
import json
from itertools import pairwise

from hypothesis import given, settings
from hypothesis import strategies as st

from datapoints import lines
from datapoints.refusal import Refused

AWKWARD = st.sampled_from('\n\r\t\0"\\ =\x85\xa0\u2028\ufeffè😀')
TEXTS = st.text(AWKWARD | st.characters(codec="utf-8"))
NAMES = st.text('abè9._-$!"\\:/', min_size=1, max_size=20)


@given(st.dictionaries(NAMES, TEXTS))
def test_values_are_a_line_each_that_any_json_reader_takes(values):
    written = [line.removeprefix("VALUE ").partition(" = ") for line in lines.value_lines(values).decode().splitlines()]
    assert [(name, json.loads(value)) for name, _, value in written] == list(values.items())


@given(NAMES, TEXTS, st.booleans(), st.lists(st.sampled_from(["", " ", "\t", "\xa0 "]), min_size=5, max_size=5))
def test_a_request_reads_the_same_in_any_case_and_spacing(name, value, escapes, gaps):
    parts = ["iO ", name.upper(), "=", json.dumps(value, ensure_ascii=escapes), "\r\n"]
    keyword, rest = lines.split_line("".join(map(str.__add__, gaps, parts)).encode())
    assert (keyword, lines.parse_assignment(rest)) == ("IO", (name, value))


@given(st.binary() | TEXTS.map(lambda text: f"IO {text}".encode()))
def test_any_bytes_are_echoed_or_refused_in_one_line(line):
    try:
        reply = lines.assignment_line("VALUE", *lines.parse_assignment(lines.split_line(line)[1]))
    except Refused as refusal:
        reply = lines.error_line(refusal.code, str(refusal))
    assert len(reply.decode().splitlines()) == 1


async def test_replies_do_not_depend_on_how_requests_are_cut_up(site):
    client = await site.start("limits.line_bytes = 1024")
    loop = asyncio.get_running_loop()
    sound = TEXTS.map(lambda text: (f"IO $a = {json.dumps(text[:50] + '.', ensure_ascii=False)}", text[:50] + "."))
    too_long = st.integers(1025, 3000).map(lambda length: ("IO $a = ".ljust(length, "x"), None))

    async def replies(chunks, count):
        for chunk in chunks:
            client.send(chunk)
            for _ in range(3):  # the driver is on this loop, and takes each piece by itself
                await asyncio.sleep(0)
        return [(await client.reply()).split()[:2] for _ in range(count)], await client.get("$a")

    @settings(max_examples=60)
    @given(st.lists(sound | too_long, max_size=5), st.sampled_from(["\n", "\r\n", "\n\n"]), st.data())
    def check(requests, ending, data):
        requests = [("IO $a = first", "first"), *requests]
        stream = "".join(line + ending for line, _ in requests).encode()
        cuts = sorted(data.draw(st.sets(st.integers(0, len(stream)), max_size=12)) | {0, len(stream)})
        asking = replies([stream[start:end] for start, end in pairwise(cuts)], len(requests))
        answers, kept = asyncio.run_coroutine_threadsafe(asking, loop).result(60)
        assert answers == [["OK"] if value else ["ERR", "limit"] for _, value in requests]
        assert kept == [value for _, value in requests if value][-1]

    await asyncio.to_thread(check)
