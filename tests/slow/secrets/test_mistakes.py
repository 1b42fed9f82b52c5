"""A mistake in a line that holds a secret is reported without it."""

import pytest

from driver.config.load import load
from driver.config.properties import ConfigError
from tests.slow.secrets.markers import IN_A_HEADER, Output, marker
from tests.slow.secrets.planted import ADDRESSES, SECRET_SETTINGS
from tests.support.site import write_config

pytestmark = pytest.mark.slow

SECRET = marker("mistyped", IN_A_HEADER).replace("\\", "")
_IN_A_SECRET = [
    "{key} = {secret}\\x",
    "{key} = {secret}\\u12",
    '{key} = "{secret}"',
    "{key} = {secret} # è",
    "{key} = {secret}\n{key} = {secret}",
    "{key}x = {secret}",
    "{key} =\n{secret}",
    "{key}{secret}",
    "{key}_env = {secret}",
    "{key} = {secret}\n{key}_env = {secret}",
]
_IN_AN_ADDRESS = [
    "{key} = {scheme}://a:{secret}@127.0.0.1:1",
    "{key} = a:{secret}@127.0.0.1",
    "{key} = {scheme}://[{secret}",
]
_SCHEMES = {"camera": "rtsp", "mqtt": "mqtt"}


def _mistakes():
    addresses = [*(keys[0] for keys in ADDRESSES.values()), "hsyco.url", "http.url"]
    for keys, lines in ([keys[0] for keys in SECRET_SETTINGS.values()], _IN_A_SECRET), (addresses, _IN_AN_ADDRESS):
        for key in keys:
            scheme = _SCHEMES.get(key.partition(".")[0], "https")
            yield from ((key, line.format(key=key, secret=SECRET, scheme=scheme)) for line in lines)


def test_no_message_repeats_it(tmp_path):
    output = Output()
    for key, line in _mistakes():
        if key.endswith(("api_key", "base_url")):
            write_config(tmp_path, "", f"{key.partition('.')[0]}.provider = ollama\n{line}")
        else:
            write_config(tmp_path, line, "")
        place = line.replace(SECRET, "…")
        try:
            output.add(place, "\n".join(load(tmp_path).warnings))
        except ConfigError as error:
            output.add(place, str(error))
    output.assert_only({})
