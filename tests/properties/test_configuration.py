import re
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from driver.config.load import load
from driver.config.profiles import OPTIONS
from driver.config.properties import ConfigError
from driver.config.settings_file import SECTIONS, keys_like
from tests.support.saved_files import KINDS, furnish

SAMPLES = {kind: KINDS[kind].sample for kind in ("settings", "profiles")}
LIKE = ["ioserver.aigen.x", "ioserver.aigen.task.parcel.x", "camera.gate.x", "mqtt.mirror.z.x", "datalogger.d.x"]
FAMILIES = tuple(like.removesuffix("x") for like in LIKE)
KEYS = sorted(
    {("settings", key) for like in LIKE for key in keys_like(like) if key.startswith(FAMILIES) and "<" not in key}
    | {("settings", prefix + option) for kind, prefix in SECTIONS.items() for option in kind.options()}
)
KEYS += [("profiles", f"local.{option}") for option in OPTIONS]
ODD = ["", "0", "-1", "1", "1,5", "1e999", "nan", "9" * 400, "off", "true", "*", "a b", ",", '"a"', "“a”", "/", "~a"]
ODD += ["%", "a:1", "http://[", "rtsp://a:b", "http://a:99999", "\\u0000", "\\ud800", "a" * 300, "\u0663", "²", "../a"]


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return furnish(tmp_path_factory.mktemp("home"))


def loaded(home, texts):
    return load(home, texts["settings"].encode(), texts["profiles"].encode())


def check_setting(home, kind, key, value):
    try:
        loaded(home, SAMPLES | {kind: f"{SAMPLES[kind]}{key} = {value}\n"})
    except ConfigError as error:
        message = str(error)
        assert re.match(rf"{re.escape(str(home))}/config/aigen(_profiles)?\.ini(, line \d+)?: \S", message)
        # A problem between two options names the other, or their section.
        assert key.partition(".")[0] in message or "backslash" in message or "ioserver.aigen" in message
        assert len(message.encode().splitlines()) == 1


@given(st.sampled_from(KEYS), st.sampled_from(ODD) | st.text(st.characters(exclude_categories=["Cs", "Cc"])))
def test_any_setting_loads_or_is_one_error_that_names_its_place(home, place, value):
    check_setting(home, *place, value)


@pytest.mark.slow
@pytest.mark.timeout(600)
def test_every_option_takes_or_refuses_every_odd_value(home):
    for place in KEYS:
        for value in ODD:
            check_setting(home, *place, value)


@settings(max_examples=50)
@given(st.randoms(use_true_random=True))
def test_the_case_of_keys_and_spacing_and_comments_change_nothing(home, chance):
    def gap():
        return chance.choice(["", " ", "\t", "  "])

    def retyped(text):
        pairs = (line.split(" = ", 1) for line in text.splitlines() if " = " in line)
        ending = chance.choice(["\n", "\r\n", "\r"])
        lines = [
            # A camera's name keeps its spelling.
            f"{gap()}{chance.choice([key, key.upper()]).replace('GATE', 'gate')}{gap()}={gap()}{value}{gap()}{ending}"
            + chance.choice(["", f"{gap()}{ending}", f"{gap()}# a = b{ending}"])
            for key, value in pairs
        ]
        return chance.choice(["", "\ufeff"]) + "".join(lines)

    config = loaded(home, {kind: retyped(text) for kind, text in SAMPLES.items()})
    assert replace(config, secrets=None) == replace(loaded(home, SAMPLES), secrets=None)
