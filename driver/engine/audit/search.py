"""A search of the audit as people give it, in the Manager or on the command line."""

from datetime import datetime, tzinfo

from pydantic import BaseModel, ConfigDict, Field

from datapoints.refusal import Refused
from driver.tools.periods import instant
from driver.tools.tool import ToolError
from state.audit.filters import Filter
from state.audit.format import Surface
from state.history.format import micros

LAST_ID = 2**57  # in the year 6536


class Search(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", str_strip_whitespace=True)

    since: str = Field("", max_length=64)
    until: str = Field("", max_length=64)
    surface: Surface | None = None
    who: str = Field("", max_length=256)
    writes: bool = False
    failures: bool = False
    datapoint: str = Field("", max_length=256)
    text: str = Field("", max_length=256)

    def filter(self, now: datetime, zone: tzinfo) -> Filter:
        """Raises Refused. A day given as `until` is included whole."""
        try:
            since = micros(instant(self.since, now, zone).timestamp()) if self.since else None
            until = micros(instant(self.until, now, zone, day_end=True).timestamp()) if self.until else None
        except ToolError as error:
            raise Refused("invalid", str(error)) from None
        if since and until and since > until:
            raise Refused("invalid", "the period ends before it begins")
        return Filter(since, until, self.surface, self.who, self.writes, self.failures, self.datapoint, self.text)
