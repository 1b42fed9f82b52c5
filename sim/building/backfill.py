"""Gives a home the building's past, as if its driver had been watching."""

from contextlib import closing
from pathlib import Path

from driver.config.load import Config, load
from driver.site.history.loggers import Logger, Quarters, meters_of
from driver.transports.hsyco.mirror import ORIGIN
from sim.building.building import Building
from sim.building.devices import ENERGY, OUTSIDE
from state.dataloggers import DataloggerFile, Figures
from state.history.format import CHANGE, FOUND, Record, Span, files_of, micros
from state.history.writer import Writer
from state.home import dataloggers_file

# For aigen.ini, before `backfill`. The timeline needs no setting.
DATALOGGERS = {
    "datalogger.energy.type": "counter",
    "datalogger.energy.datapoint": ENERGY,
    "datalogger.energy.unit": "kWh",
    "datalogger.energy.description": "Electricity used by the house",
    "datalogger.outside.type": "range",
    "datalogger.outside.datapoint": OUTSIDE,
    "datalogger.outside.unit": "°C",
    "datalogger.outside.description": "Outside temperature",
}

History = list[tuple[float, str, str]]


def backfill(home: Path, building: Building) -> None:
    """Call it once, after the configuration is written and before the driver starts."""
    config, end = load(home), building.time.timestamp()
    history = [(time.timestamp(), name, value) for time, name, value in building.history()]
    if config.timeline.days:
        _fill_timeline(config, history, end)
    if config.dataloggers:
        _fill_dataloggers(config, history, end)


def _fill_timeline(config: Config, history: History, end: float) -> None:
    records, time = [], 0
    values: dict[str, str] = {}
    for seconds, name, value in history:
        time = max(time + 1, micros(seconds))
        # The building's first moment only sets it up.
        records.append(
            Record(name, time, CHANGE if seconds > history[0][0] else FOUND, value, values.get(name), ORIGIN)
        )
        values[name] = value
    with closing(Writer(files_of(config.home, config.timeline.days, config.timeline.max_mb))) as writer:
        writer.write(records, [Span(records[0].time, micros(end))])


def _fill_dataloggers(config: Config, history: History, end: float) -> None:
    quarters = Quarters(Figures)
    loggers = [Logger(settings, quarters) for settings in config.dataloggers]
    for logger in loggers:
        last = history[0][0]
        for time, name, value in history:
            if name == logger.settings.datapoint:
                logger.hold(last, time)
                logger.read(last := time, value)
        logger.hold(last, end)
    with closing(DataloggerFile(dataloggers_file(config.home))) as file:
        file.add(quarters, meters_of(loggers))
