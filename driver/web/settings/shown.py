"""The saved settings as a page may see them: without keys, passwords or the values of unknown keys."""

import os
import re
from contextlib import suppress

from driver.config.files import FAMILIES, Files, Kind
from driver.config.properties import ConfigError, Entries, Entry
from driver.config.secrets import MASK, Secrets, secrets_in_url
from driver.web.settings.forms import canonical
from providers.messages import Json

# These hold for an address with mistakes in it too.
_LOGIN = re.compile(r"^((?:\w+://)?(?:[^:@/]*:)?).*(?=@)", re.DOTALL)
_QUERY = re.compile(r"(?<=[?#]).+", re.DOTALL)


def hiding_secrets(files: Files) -> Secrets:
    """Taken from the text, since files with a fault in them give no Config."""
    values: list[str] = []
    for kind in FAMILIES:
        with suppress(ConfigError):
            for key, entry in files.entries(kind).items():
                if key.removesuffix("_env").endswith(("api_key", "password", ".token")):
                    values.append(os.environ.get(entry.value, "") if _names_a_variable(entry) else entry.value)
                elif key.endswith("url"):
                    with suppress(ValueError):
                        values += secrets_in_url(entry.value)
    return Secrets(values)


def shown_value(entry: Entry, secrets: Secrets) -> str:
    value = entry.value
    if entry.key.lower().endswith("url"):
        value = _QUERY.sub(MASK, _LOGIN.sub(rf"\1{MASK}", value))
    return secrets.mask_content(value)


def shown_items(files: Files, kind: Kind) -> list[Json]:
    family, secrets, entries = FAMILIES[kind], hiding_secrets(files), files.entries(kind)
    secret_options = [option.removesuffix("_env") for option in family.options if option.endswith("_env")]
    return [
        {
            "name": name,
            "values": {
                option: canonical(family.section, option, shown_value(entry, secrets))
                for option, entry in section.items()
                if entry.value and option.removesuffix("_env") not in secret_options
            },
            "secrets": {option: about for option in secret_options if (about := _about_secret(section, option))},
            "others": [
                secrets.mask_content(entry.key)
                for key, entry in entries.items()
                if key.startswith(f"{family.prefix}{name}.") and entry not in section.values()
            ],
        }
        for name, section in files.sections(kind).items()
    ]


def _about_secret(section: Entries, option: str) -> Json | None:
    if (variable := section.get(f"{option}_env")) and variable.value:
        return {"variable": variable.value if _names_a_variable(variable) else MASK}
    return {"variable": None} if option in section and section[option].value else None


def _names_a_variable(entry: Entry) -> bool:
    """The key itself is sometimes put there by mistake."""
    is_name = entry.value in os.environ or re.fullmatch(r"[A-Z0-9_]+", entry.value)
    return entry.key.lower().endswith("_env") and bool(is_name)
