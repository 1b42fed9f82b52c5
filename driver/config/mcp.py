"""The MCP server and its clients."""

from pydantic import Field, PositiveFloat, SecretStr

from driver.config.properties import Section
from driver.config.values import NO_SECRET, Patterns


class McpSettings(Section):
    approval_minutes: PositiveFloat = Field(60, alias="approval.minutes")


class McpClientSettings(Section):
    name: str = Field(exclude=True)
    token: SecretStr = NO_SECRET
    writable: Patterns = ()
