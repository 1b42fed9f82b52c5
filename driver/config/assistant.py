"""The Manager's and the occupants' Assistant."""

from pydantic import Field, PositiveFloat

from driver.config.properties import Section


class AssistantSettings(Section):
    cache_mb: PositiveFloat = Field(256, alias="cache.mb")
