"""Lets a profile's requests leave while its caps allow, and counts what they use."""

import asyncio
import logging
from typing import Protocol

from driver.changes import Signal
from driver.config.profiles import Profile
from driver.engine.budget.amounts import NOTHING, ONE_REQUEST, Amounts, Cap, amounts_of, at_most, caps_of, out_of
from driver.engine.budget.calendar import Calendar
from driver.engine.budget.tally import Tally
from driver.tools.trail import Spending
from providers.adapter import Request
from providers.errors import Failure, ProviderError
from providers.prices import Price
from state.outage import Outage

log = logging.getLogger(__name__)


class Books(Protocol):
    """What the accounts share."""

    calendar: Calendar
    unreadable: str  # why earlier use is not known
    outage: Outage

    def turn_day(self) -> None: ...

    def note_change(self, *, is_news: bool = False) -> None: ...

    def save_soon(self) -> asyncio.Event:
        """Set when the next write has ended, well or not."""


class Account:
    def __init__(self, profile: Profile, tally: Tally, books: Books) -> None:
        self.profile, self.caps, self.tally = profile, caps_of(profile), tally
        self.unpriced = ""  # why a model was last refused, though others may go on
        self._books = books
        self._queue = asyncio.Lock()
        self._room = Signal()
        self._logged: set[str] = set()
        self._was_spent = False

    def adopt(self, profile: Profile) -> None:
        self.profile, self.caps = profile, caps_of(profile)
        self.review()

    def review(self) -> None:
        """The caps or the day have changed."""
        self._logged.clear()
        self.unpriced = ""
        self._changed()

    @property
    def obstacle(self) -> str:
        """Why no request may leave, or empty."""
        if self.caps and self._books.unreadable:
            return self._books.unreadable
        if cap := self._used_up():
            use = out_of(cap.measure, self.tally.used(cap.period)[cap.measure], cap.limit)
            if not cap.limit:
                return f"{self._key(cap)} is 0, which allows nothing; remove it to have no cap"
            renewal = self._books.calendar.renewal(cap.period)
            return f"{self._key(cap)} is used up: {use}; it renews at {renewal:%Y-%m-%d %H:%M}"
        return ""

    def lacks_price(self, model_id: str, price: Price | None) -> str:
        if price or not (cap := next((cap for cap in self.caps if cap.measure == "cost"), None)):
            return ""
        remedy = f"set {self.profile.name}.prices = {model_id} <input>/<output>"
        return f"{self._key(cap)} cannot be kept, as model {model_id} has no price: {remedy}"

    async def admit(self, request: Request, price: Price | None, patience: float) -> Amounts:
        """Counts the request, and reserves tokens and cost until it is settled. Raises ProviderError."""
        self._books.turn_day()
        reserved = NOTHING
        if self.caps:
            self._check(request, price)
            self.tally.expect(reserved := at_most(request, price))
            if self._queue.locked() or self._crowded() or self._needs_disk(reserved):
                await self._wait(request, price, reserved, patience)
            self.tally.held += reserved
        self.tally.add(ONE_REQUEST)
        if self.caps and self.tally.runs_low(self.caps):
            self._books.save_soon()
        self._changed()
        return reserved

    def settle(self, reserved: Amounts, spending: Spending | None, *, counts: bool) -> None:
        self._books.turn_day()
        self.tally.held -= reserved
        if spending:
            self.tally.add(amounts_of(spending))
        if not counts:
            self.tally.take_back(ONE_REQUEST)
        if self.caps and not self.tally.is_covered(self.caps, NOTHING):
            self._books.save_soon()
        self._changed()

    async def _wait(self, request: Request, price: Price | None, reserved: Amounts, patience: float) -> None:
        """In order of arrival, for other requests to settle and then for the disk."""
        try:
            async with asyncio.timeout(patience), self._queue:
                while True:
                    self._check(request, price)
                    if self._crowded():
                        await self._room.next().wait()
                    elif not self._needs_disk(reserved):
                        return
                    else:
                        await self._write_ahead(reserved + ONE_REQUEST)
        except TimeoutError:
            cap = self._crowded()
            cause = f"the rest of {self._key(cap)} is reserved by other requests" if cap else "use is not saved yet"
            raise self._refusal(f"{cause}, after a wait of {patience:g} s") from None

    async def _write_ahead(self, amounts: Amounts) -> None:
        self.tally.wanted = amounts
        try:
            await self._books.save_soon().wait()
        finally:
            self.tally.wanted = NOTHING

    def _needs_disk(self, reserved: Amounts) -> bool:
        """While the disk fails, the count in memory keeps the cap: the site must go on answering."""
        return not (self._books.outage.reason or self.tally.is_covered(self.caps, reserved + ONE_REQUEST))

    def _check(self, request: Request, price: Price | None) -> None:
        if reason := self.obstacle:
            raise self._refusal(reason)
        if reason := self.lacks_price(request.model.id, price):
            self.unpriced = reason
            raise self._refusal(reason)

    def _refusal(self, reason: str) -> ProviderError:
        # Only the words before the colon, since the use goes on rising while the last requests end.
        if (cause := reason.partition(":")[0]) not in self._logged:
            self._logged.add(cause)
            log.error("profile %s refuses requests: %s", self.profile.name, reason)
        return ProviderError(Failure.BUDGET, reason)

    def _used_up(self) -> Cap | None:
        return next((cap for cap in self.caps if self.tally.used(cap.period)[cap.measure] >= cap.limit), None)

    def _crowded(self) -> Cap | None:
        used, held = self.tally.used, self.tally.held
        return next((cap for cap in self.caps if used(cap.period)[cap.measure] + held[cap.measure] >= cap.limit), None)

    def _changed(self) -> None:
        if self._queue.locked():
            self._room.fire()
        was_spent, self._was_spent = self._was_spent, bool(self.caps and self._used_up())
        self._books.note_change(is_news=was_spent != self._was_spent)

    def _key(self, cap: Cap) -> str:
        return f"{self.profile.name}.budget.{cap.measure}.{cap.period}"
