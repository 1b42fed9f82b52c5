"""The HTTP listener, and who may sign in to it."""

from pathlib import Path
from typing import Annotated, Self
from urllib.parse import urlsplit

from pydantic import Field, SecretStr, field_validator, model_validator

from driver.config.properties import Section
from driver.config.values import NO_SECRET, Address, CommaList, HttpUrl, Listen


class HttpSettings(Section):
    listen: Listen = Address("127.0.0.1", 7711)
    url: HttpUrl | None = None
    hosts: Annotated[list[str], CommaList] = Field([])
    certificate: Path | None = Field(None, alias="tls.certificate")
    key: Path | None = Field(None, alias="tls.key")

    @field_validator("url")
    @classmethod
    def _is_an_origin(cls, url: str) -> str:
        parts = urlsplit(url)
        if parts.path.strip("/") or parts.query or parts.fragment or parts.username:
            raise ValueError("expected only the scheme, host and port, such as https://aigen.example:7711")
        default_port = ":443" if parts.scheme == "https" else ":80"
        return f"{parts.scheme}://{parts.netloc.lower().removesuffix(default_port)}"

    @field_validator("hosts")
    @classmethod
    def _are_names(cls, hosts: list[str]) -> list[str]:
        if any(set(host) & set("/:*") for host in hosts):
            raise ValueError("expected host names, such as aigen.example, without scheme, port or *")
        return hosts

    @model_validator(mode="after")
    def _key_has_a_certificate(self) -> Self:
        if self.key and not self.certificate:
            raise ValueError("http.tls.certificate is missing")
        return self

    @property
    def own_url(self) -> str:
        """Where a program on this machine finds the listener."""
        host, port = self.listen or ("", 0)
        reachable = Address({"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host), port)
        return f"{'https' if self.certificate else 'http'}://{reachable}"

    @property
    def public_url(self) -> str:
        return self.url or self.own_url


class ManagerSettings(Section):
    password: SecretStr = NO_SECRET


class ClientUserSettings(Section):
    name: str = Field(exclude=True)
    password: SecretStr = NO_SECRET
    projects: Annotated[list[str], CommaList] = Field(["*"])

    def may_open(self, project: str) -> bool:
        return any(name.lower() in ("*", project.lower()) for name in self.projects)
