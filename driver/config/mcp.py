"""The MCP server and its clients."""

from typing import Annotated

from pydantic import Field, PlainValidator, SecretStr, field_validator

from driver.config.bundles import BUNDLES, selection
from driver.config.properties import Section
from driver.config.values import NO_SECRET, Flag, Patterns

SHARED_BUNDLES = frozenset(name for name, bundle in BUNDLES.items() if "mcp" in bundle.surfaces)
STRONG_LENGTH = 20
_STRONG_VARIETY = 8
_A_YEAR = 365 * 24 * 60


def shared_bundles(text: str) -> frozenset[str]:
    """Those of a list that MCP can have. Raises ValueError."""
    return selection(text.lower().replace(",", " ").split()) & SHARED_BUNDLES


class McpSettings(Section):
    approval_minutes: float = Field(60, gt=0, le=_A_YEAR, alias="approval.minutes")
    # Most clients give a call up after 60 s.
    wait_seconds: float = Field(45, ge=0, le=300, alias="approval.wait")


class McpClientSettings(Section):
    name: str = Field(exclude=True)
    token: SecretStr = NO_SECRET
    tools: Annotated[frozenset[str], PlainValidator(shared_bundles)] = SHARED_BUNDLES
    writable: Patterns = ()
    local: Flag = False

    @field_validator("token")
    @classmethod
    def _fits_a_header(cls, token: SecretStr) -> SecretStr:
        if not (token.get_secret_value().isascii() and token.get_secret_value().isprintable()):
            raise ValueError("expected only ASCII letters, digits and signs, as `openssl rand -hex 24` gives")
        return token

    @property
    def has_strong_token(self) -> bool:
        token = self.token.get_secret_value()
        return len(token) >= STRONG_LENGTH and len(set(token)) >= _STRONG_VARIETY

    @property
    def prefix(self) -> str:
        """Of its keys and its datapoints."""
        return f"mcp.client.{self.name}"
