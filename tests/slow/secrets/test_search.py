"""The search can fail, and nothing that should be planted or run has been left out."""

import html
import json
from base64 import b64encode, urlsafe_b64encode
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import quote, quote_plus

import pytest

from driver.config.bundles import RULES
from driver.config.properties import Section
from tests.slow.secrets.commands import all_commands, commands_of
from tests.slow.secrets.markers import Output, marker
from tests.slow.secrets.planted import ADDRESSES, SECRET_SETTINGS
from tests.slow.secrets.sweep_tools import SURFACES, tools_on

pytestmark = pytest.mark.slow

_FORMS = [
    *(str, str.lower, quote, quote_plus, json.dumps, html.escape, ascii),
    *(lambda text, user=user: b64encode(f"{user}:{text}".encode()) for user in ("a", "ab", "abc")),
    lambda text: b"x" + urlsafe_b64encode(text.encode()),
    *(lambda text, start=start: text[start : start + 23] for start in range(0, 29, 7)),
]


def test_the_search_finds_a_leak_in_every_form():
    for form in _FORMS:
        output = Output()
        output.add("log", form(marker("control")))
        output.assert_only({"control": "log"})
        with pytest.raises(AssertionError, match=r"log has \['control'\]"):
            output.assert_only({"control": "provider"})
    with pytest.raises(AssertionError):
        Output().assert_only({"control": "provider"})


def test_every_secret_setting_has_a_marker():
    fields = {
        f"{section.__name__}.{name}": field
        for section in Section.__subclasses__()
        for name, field in section.model_fields.items()
    }
    secret_names = "password", "token", "api_key", "secret", "passphrase"
    is_secret = (name for name, f in fields.items() if "SecretStr" in str(f.annotation) or name.endswith(secret_names))
    assert set(is_secret) == SECRET_SETTINGS.keys()
    assert {name for name in fields if name.endswith("url")} == {*ADDRESSES, "HsycoSettings.url", "HttpSettings.url"}


def test_every_command_and_tool_is_run():
    assert sorted(commands_of(SimpleNamespace(home=Path(), root=Path(), folder=Path()))) == all_commands()
    assert {tool for surface in SURFACES for tool in tools_on(surface)} == RULES.keys()
