from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from hypothesis import given
from hypothesis import strategies as st

from resolvers.tokens import CameraToken, FileToken, parse_period, parse_staged, parse_time, split_prompt, split_staged

NOW = datetime(2026, 10, 25, 1, 15, tzinfo=UTC)
ZONES = st.sampled_from(["Europe/Rome", "America/St_Johns", "Australia/Lord_Howe", "UTC"]).map(ZoneInfo)
MOMENTS = st.datetimes(datetime(2000, 1, 1), datetime(2100, 1, 1), timezones=st.just(UTC))  # noqa: DTZ001
SECONDS = st.integers(0, 10**8)
TIMES = SECONDS.map(str) | MOMENTS.map(datetime.isoformat)
WHENS = st.none() | TIMES | st.builds("{}..{}{}".format, TIMES, TIMES, st.sampled_from(["", "/6"]))
NAMES = st.builds(str.__add__, st.sampled_from(["", "a.", "2-", "e\u0300"]), st.text("aZ9_èя", min_size=1, max_size=6))
TOKENS = st.builds(CameraToken, NAMES, WHENS) | st.builds(FileToken, NAMES)
# What ends a token, any words, and what may come before one.
BETWEEN = st.builds(
    "{}{}{}".format,
    st.sampled_from([" ", ". ", ", ", ": ", "?", ")", "\n", "\xa0", "”", "。", "... "]),
    st.text(st.characters(exclude_characters=":"), max_size=10),
    st.sampled_from([" ", "(", "\n", "“", ","]),
)


def written(token):
    if isinstance(token, FileToken):
        return f"file:{token.name}"
    return f"cam:{token.name}" + (f":{token.when}" if token.when else "")


@given(BETWEEN, st.lists(st.tuples(TOKENS, BETWEEN), max_size=4))
def test_tokens_and_the_text_around_them_come_back_as_written(first, pairs):
    prompt = first + "".join(written(token) + text for token, text in pairs)
    assert split_prompt(prompt) == [first, *(piece for pair in pairs for piece in pair)]


@given(st.lists(st.builds(CameraToken, NAMES, WHENS), max_size=4), st.sampled_from([",", " , ", ",,\n"]))
def test_a_staged_camera_is_the_same_as_one_in_a_prompt(tokens, comma):
    assert list(map(parse_staged, split_staged(comma.join(map(written, tokens))))) == tokens


@given(MOMENTS, ZONES, ZONES)
def test_a_time_reads_back_with_its_offset_or_as_the_sites(moment, zone, other):
    local = moment.astimezone(zone)
    assert parse_time(local.isoformat(), NOW, other) == moment
    read = parse_time(local.replace(tzinfo=None).isoformat(), NOW, zone)
    assert read < moment if local.fold else read == moment


@given(SECONDS, SECONDS, ZONES)
def test_a_period_is_the_same_in_either_order(one, other, zone):
    expected = NOW - timedelta(seconds=max(one, other)), NOW - timedelta(seconds=min(one, other))
    assert parse_period(f"{one}..{other}/3", NOW.astimezone(zone), zone) == expected
