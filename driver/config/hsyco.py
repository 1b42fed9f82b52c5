"""The hsyco.* settings, apart from hsyco.root."""

import re
from typing import Annotated, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, PlainValidator, SecretStr, model_validator

from driver.config.properties import Section
from driver.config.values import NO_SECRET, Flag, HttpUrl, Off, is_loopback


def _origin(text: str) -> str:
    url = urlsplit(text)
    if url.scheme == "http" and not is_loopback(url.hostname or ""):
        raise ValueError("expected https://, since each request holds the password")
    if url.path.strip("/") or url.query or url.fragment or "@" in url.netloc:
        raise ValueError("expected only the host and port, such as https://hsyco.example:443")
    return f"{url.scheme}://{url.netloc}"


def _fingerprint(text: str) -> bytes:
    # Browsers and openssl show it with colons or spaces.
    digits = re.sub(r"^sha-?256( fingerprint)?|[\s:=]", "", text, flags=re.IGNORECASE)
    if not re.fullmatch(r"[0-9a-fA-F]{64}", digits):
        raise ValueError("expected the certificate's SHA-256 fingerprint, 64 hex digits; `aigen check` shows it")
    return bytes.fromhex(digits)


class HsycoSettings(Section):
    url: Annotated[Annotated[HttpUrl, AfterValidator(_origin)] | None, Off] = None
    password: SecretStr = NO_SECRET
    fingerprint: Annotated[bytes | None, PlainValidator(_fingerprint)] = None
    link: Flag | None = None

    @model_validator(mode="after")
    def _has_password(self) -> Self:
        if self.url and not self.password.get_secret_value():
            raise ValueError("hsyco.password is missing; it is RemoteServerPassword in HSYCO's settings")
        return self

    @property
    def has_link(self) -> bool:
        return bool(self.url) if self.link is None else self.link
