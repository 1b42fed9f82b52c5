"""Keeps all the profiles' accounts: on the disk, up with the date, and in datapoints."""

import asyncio
import logging
from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from datetime import datetime

from datapoints.table import Table
from driver.changes import Signal
from driver.clock import Clock
from driver.config.load import Config
from driver.config.profiles import Profile
from driver.engine.budget.account import Account
from driver.engine.budget.amounts import NOTHING, Amounts
from driver.engine.budget.calendar import Calendar
from driver.engine.budget.report import Report
from driver.engine.budget.tally import Tally
from driver.tasks import Tasks, wait_at_most
from state import budgets
from state.disk import StateError
from state.home import budgets_folder
from state.outage import Outage

log = logging.getLogger(__name__)

REPORT_GAP = 2
SAVE_GAP = 15
_CLOCK_WATCH = 30
_LAST_SAVE_DEADLINE = 10


class Ledger:
    def __init__(self, config: Config, table: Table, clock: Clock) -> None:
        self.calendar = Calendar(clock, config.zone)
        self.unreadable = ""
        self._config, self._clock, self._report = config, clock, Report(config, table)
        self._folder = budgets_folder(config.home)
        self.outage = Outage(f"budgets in {self._folder}")
        self._tallies: dict[str, Tally] = {}  # also of profiles that are gone, which may come back
        self._accounts: dict[str, Account] = {}
        self._in_use: set[str] = set()
        self._unreported, self._hurry, self._written = asyncio.Event(), asyncio.Event(), Signal()
        self._is_unsaved = self._has_written = False
        self._saved_behind: datetime | None = None
        # One thread, so that writes keep their order and never queue behind other work.
        self._disk = ThreadPoolExecutor(1, "budgets")

    @property
    def accounts(self) -> list[Account]:
        return [account for name, account in self._accounts.items() if name in self._in_use]

    def account(self, name: str) -> Account:
        return self._accounts[name]

    async def load(self, *, only_to_look: bool = False) -> None:
        """What was written ahead counts as used, except to one who looks: the driver may be running still."""
        try:
            if saved := await asyncio.to_thread(budgets.read, self._folder):
                self.calendar = Calendar(self._clock, self._config.zone, saved.day, saved.behind_from)
                self._saved_behind = saved.behind_from
                for name, use in saved.profiles.items():
                    self._tallies[name] = Tally(self.calendar.month, use)
                    self._tallies[name].add_earlier(NOTHING if only_to_look else Amounts(*use.ahead))
        except StateError as error:
            remedy = f"restore it, or remove {self._folder} to count from zero, and restart"
            self.unreadable = f"earlier use is not known, as {error}; {remedy}"
        self.turn_day()
        self.adopt(self._config.profiles)
        self._is_unsaved = False

    @asynccontextmanager
    async def keeping(self) -> AsyncIterator[None]:
        await self.load()
        if self.unreadable:
            log.error("profiles with a budget are stopped: %s", self.unreadable)
        try:
            async with Tasks() as tasks:
                for work in self._keep_saved, self._keep_reported, self._keep_date:
                    tasks.start(work(), "the budgets")
                yield
        finally:
            if self._is_unsaved or self._has_written:
                await wait_at_most(_LAST_SAVE_DEADLINE, self._save(is_last=True))
            self._disk.shutdown(wait=False)

    def adopt(self, profiles: dict[str, Profile]) -> None:
        """New caps and prices hold at once, also for whoever still uses the profile as it was."""
        self._in_use = {*profiles, *(server.profile for server in self._config.ioservers)}
        for name, profile in profiles.items():
            if name not in self._accounts:
                tally = self._tallies.setdefault(name, Tally(self.calendar.month))
                self._accounts[name] = Account(profile, tally, self)
            elif profile != self._accounts[name].profile:
                self._accounts[name].adopt(profile)
        self._report.publish(self.accounts)

    def turn_day(self) -> None:
        if self.calendar.turn():
            for tally in self._tallies.values():
                tally.begin_day(self.calendar.month)
            for account in self._accounts.values():
                account.review()
            if self._has_written:
                self.save_soon()

    def note_change(self, *, is_news: bool = False) -> None:
        self._is_unsaved = True
        self._unreported.set()
        if is_news:
            self._report.publish(self.accounts)

    def save_soon(self) -> asyncio.Event:
        self._is_unsaved = True
        self._hurry.set()
        return self._written.next()

    async def _keep_reported(self) -> None:
        while True:
            await self._unreported.wait()
            self._unreported.clear()
            self._report.publish(self.accounts)
            await asyncio.sleep(REPORT_GAP)

    async def _keep_date(self) -> None:
        while True:
            await asyncio.sleep(min(_CLOCK_WATCH, max(0.1, self.calendar.seconds_left("day"))))
            self.turn_day()

    async def _keep_saved(self) -> None:
        while True:
            await wait_at_most(SAVE_GAP, self._hurry.wait())
            self._hurry.clear()
            if self._is_unsaved or self._saved_behind != self.calendar.behind_from:
                await self._save()
                self._written.fire()

    async def _save(self, *, is_last: bool = False) -> None:
        if self.unreadable:  # to write over it would be to start from zero
            return
        self._is_unsaved, self._has_written = False, True
        caps = {} if is_last else {name: account.caps for name, account in self._accounts.items()}
        uses = {name: tally.to_save(caps.get(name, ())) for name, tally in self._tallies.items()}
        self._saved_behind = self.calendar.behind_from
        saved = budgets.Saved(format=1, day=self.calendar.day, behind_from=self._saved_behind, profiles=uses)
        try:
            await asyncio.get_running_loop().run_in_executor(self._disk, budgets.write, self._folder, saved)
        except OSError as error:
            self._is_unsaved = True
            self.outage.begin(error)
        else:
            self.outage.end()
            for name in uses:
                self._tallies[name].saved()
