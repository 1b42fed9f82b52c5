"""The series of the datalogger or datapoint that a chart names."""

from pydantic import AwareDatetime, Field

from datapoints.refusal import Refused
from driver.config.load import Config
from driver.site.privacy import Privacy
from driver.site.projects.access import Access
from driver.site.visitors import MANAGER
from driver.web.api import Call, parsed, route
from driver.web.project.address import Address
from driver.web.status.history import HistoryApi, Period
from driver.web.status.series import Series

_YEAR = 366 * 86_400
_INCOMPLETE = "Some of the records are missing."


class Wanted(Address):
    seconds: int = Field(86_400, ge=1, le=_YEAR)
    until: AwareDatetime | None = None


class ChartsApi:
    def __init__(self, config: Config, access: Access, history: HistoryApi) -> None:
        self._access, self._history, self._privacy = access, history, Privacy(config)
        self._logged = {logger.name: logger.datapoint for logger in config.dataloggers}

    @route("GET", "/project/series")
    async def series(self, call: Call, given: Wanted) -> Series:
        chart = await given.element(self._access, call.who, "datalogger", "timeline")
        attribute = "dataloggerid" if chart.tag == "datalogger" else "datapoint"
        try:
            series = await self._read(call, attribute, chart.get(attribute, "").strip(), given)
        except Refused as refusal:
            if call.who == MANAGER or refusal.code == "limit":
                raise
            if refusal.code == "offline":
                raise Refused("offline", "this chart's records cannot be read now") from None
            raise Refused("unknown", "there are no records for this chart") from None
        return series if call.who == MANAGER else _without_causes(series)

    async def _read(self, call: Call, attribute: str, name: str, given: Wanted) -> Series:
        if not name:
            raise Refused("unknown", f"the chart has no {attribute}")
        period = parsed(Period, {"name": name, "seconds": given.seconds, "until": given.until})
        datapoint = period.name if attribute == "datapoint" else self._logged.get(period.name)
        if datapoint and self._privacy.hides_from_pages(datapoint):
            raise Refused("unknown", f"{datapoint} is private, and no project page can show it")
        return await (self._history.course if attribute == "datapoint" else self._history.figures)(call, period)


def _without_causes(series: Series) -> Series:
    """They name files and connections."""
    series.warnings = [_INCOMPLETE] * bool(series.warnings)
    for piece in series.pieces:
        if piece.value is None:
            piece.note = "nothing was recorded"
    return series
