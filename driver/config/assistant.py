"""The Manager's and the occupants' Assistant."""

from pydantic import Field, PositiveFloat, PositiveInt

from driver.config.properties import Section
from driver.config.values import Flag


class AssistantSettings(Section):
    manager_system: str = Field("", alias="manager.system")
    client_system: str = Field("", alias="client.system")
    max_output_tokens: PositiveInt = Field(8192, alias="maxoutputtokens")
    max_tool_rounds: PositiveInt = Field(16, alias="tools.maxrounds")
    titles: Flag = True
    conversations: PositiveInt = 500
    runs: PositiveInt = 4
    cache_mb: PositiveFloat = Field(256, alias="cache.mb")
    disk_mb: PositiveFloat = Field(1024, alias="disk.mb")
