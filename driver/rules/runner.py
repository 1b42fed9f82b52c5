"""Puts the parts of the rules together, and reloads the files when they are saved."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from datapoints import origins
from datapoints.table import Table
from driver.clock import Clock
from driver.config.load import Config
from driver.rules.actions import Actions
from driver.rules.agenda import Agenda
from driver.rules.causes import MAX_ROUNDS, Echoes, Run
from driver.rules.conditions import DEFINE, INIT, START
from driver.rules.dispatcher import Dispatcher
from driver.rules.files import Listing, list_files, load
from driver.rules.functions import Functions
from driver.rules.minutes import Minutes
from driver.rules.problems import Problem, Problems
from driver.rules.rule import Trigger
from driver.rules.scripts import Scripts
from driver.rules.timers import Timers
from driver.rules.writer import Writer
from driver.site.variables import Variables
from driver.tasks import Tasks

log = logging.getLogger(__name__)

# Looking, unlike inotify, also finds a folder that appears later, and works on a network share.
LOOK_EVERY = 0.5
# An editor may empty a file, or move it away, before it writes the new one.
SETTLE = 0.2


class Rules:
    def __init__(self, config: Config, table: Table, variables: Variables, clock: Clock) -> None:
        self._config, self._table, self._variables = config, table, variables
        self._tasks = Tasks()
        self._problems = problems = Problems(table, clock, config.secrets.mask)
        self._minutes = Minutes(clock, config.zone)
        self._agenda = agenda = Agenda(problems)
        # With a higher loopguard or none, the installer has asked for more repeats than would be allowed here.
        self._echoes = Echoes(table, [each.name for each in config.ioservers if 0 < each.loopguard < MAX_ROUNDS - 1])
        self._dispatcher = dispatcher = Dispatcher(table, self._minutes, agenda, self._echoes, self._start)
        self._timers = timers = Timers(variables, dispatcher.timer_expired)
        self._writer = writer = Writer(table, variables, self._echoes, agenda, problems, config.limits.line_bytes)
        self._actions = Actions(dispatcher.read, writer, timers, agenda, problems)
        self._scripts = Scripts(
            Functions(table, dispatcher.read, writer, timers, agenda), agenda, problems, config.zone
        )

    def problems(self) -> list[Problem]:
        """Those of the last loading, in the files' order, and then those met since, oldest first."""
        return self._problems.current()

    async def start(self) -> None:
        listing = await list_files(self._config)
        await self._load(listing)
        self._dispatcher.set_up(START)
        self._tasks.start(self._writer.wait_for_link(), "the rules' first commands")
        self._tasks.start(self._scripts.serve(), "the rules' JavaScript")
        self._tasks.start(self._follow_files(listing), "following the rule files")
        self._tasks.start(self._keep_time(), "the rules' clock")

    async def stop(self) -> None:
        await self._tasks.cancel_all()
        self._dispatcher.install([])
        for part in self._agenda, self._actions, self._timers:
            part.close()

    def _start(self, run: Run, trigger: Trigger) -> None:
        if run.rule.script:
            self._scripts.start(run, trigger)
        elif not self._agenda.is_stopped(run.rule):
            self._actions.start(run)

    async def _load(self, listing: Listing) -> None:
        rules, problems = await load(self._config, listing)
        log.info("rules loaded: %d, problems: %d", len(rules), len(problems))
        self._scripts.start_afresh(is_needed=any(rule.script for rule in rules))
        self._variables.adopt(name for rule in rules for name in rule.variables)
        self._dispatcher.keep_time()
        self._dispatcher.install(rules)
        self._dispatcher.set_up(DEFINE)
        self._table.commit({"driver.rules.count": str(len(rules))}, origins.DRIVER)
        self._problems.loaded(problems)
        self._dispatcher.set_up(INIT)

    async def _follow_files(self, loaded: Listing) -> None:
        seen = loaded
        while True:
            await asyncio.sleep(LOOK_EVERY if seen == loaded else SETTLE)
            before, seen = seen, await list_files(self._config)
            if seen == before != loaded:
                await self._load(loaded := seen)

    async def _keep_time(self) -> None:
        while True:
            await asyncio.sleep(min(1, self._minutes.seconds_left()))  # the time of day can be set at any moment
            self._dispatcher.keep_time()
            self._echoes.forget_old()
            self._problems.forget_old()


@asynccontextmanager
async def running_rules(config: Config, table: Table, variables: Variables, clock: Clock) -> AsyncIterator[Rules]:
    """On entry the files are loaded, and INIT has been started."""
    rules = Rules(config, table, variables, clock)
    try:
        await rules.start()
        yield rules
    finally:
        await rules.stop()
