"""Leaves a failing provider alone for a while, so that triggers that keep coming make no storm of requests."""

import asyncio
from dataclasses import dataclass
from datetime import timedelta
from typing import NamedTuple
from weakref import WeakKeyDictionary

from datapoints import origins
from datapoints.table import Table
from driver.clock import Clock
from driver.config.load import Config
from driver.engine.outages import Outages
from driver.engine.provider import Provider
from providers.errors import Failure, ProviderError

LONGEST_RETRY_AFTER = 3_600


class Lengths(NamedTuple):
    first: float
    longest: float


_LENGTHS = {
    **dict.fromkeys((Failure.UNREACHABLE, Failure.SERVER, Failure.GARBLED, Failure.NO_MODELS), Lengths(5, 120)),
    Failure.TIMEOUT: Lengths(15, 300),
    Failure.RATE_LIMIT: Lengths(10, 300),
    Failure.AUTH: Lengths(30, 600),
    Failure.QUOTA: Lengths(60, 900),
}
# A list of models is given out regardless of these.
_UNSEEN_BY_A_CHECK = (Failure.QUOTA, Failure.RATE_LIMIT)


class Paused(ProviderError):
    """Nothing was sent. It lacks the provider's words, which were about somebody else's prompt."""

    def __init__(self, failure: Failure, seconds: float) -> None:
        super().__init__(failure, f"paused; it will be tried again in {max(1, round(seconds))} s")


@dataclass(slots=True)
class Pause:
    failure: Failure
    length: float
    until: float  # by the loop's clock; after it, the next turn is the trial
    failed_trials: int = 0


class Pauses:
    """By provider and not by name: after a save, an I/O server still has the old key, and the Assistant the new."""

    def __init__(self, config: Config, table: Table, clock: Clock) -> None:
        self.outages = Outages()
        self._table, self._clock, self._zone = table, clock, config.zone
        self._pauses: WeakKeyDictionary[Provider, Pause] = WeakKeyDictionary()
        self._failed_last: WeakKeyDictionary[Provider, bool] = WeakKeyDictionary()
        self._shown: set[str] = set()
        for name in config.profiles:
            self._show(name)

    def admit(self, provider: Provider, *, insists: bool) -> Pause | None:
        """The pause that this turn is the trial of, if any. Raises Paused."""
        if pause := self._pauses.get(provider):
            if _now() < pause.until and not insists:
                raise Paused(pause.failure, pause.until - _now())
            # The others wait for the trial, but no longer than this, as it may be a slow turn.
            pause.until = _now() + pause.length
        return pause

    def obstacle(self, provider: Provider) -> str:
        """Why a turn would not be admitted now, or empty."""
        pause = self._pauses.get(provider)
        return f"profile {provider.profile.name} is paused" if pause and _now() < pause.until else ""

    def undecided(self, trial: Pause) -> None:
        """It was cancelled, or at fault itself, so the next turn takes its place."""
        trial.until = _now()

    def answered(self, provider: Provider, trial: Pause | None) -> None:
        """A request that was under way when the pause began says nothing about its end."""
        self._failed_last.pop(provider, None)
        if trial:
            self._end(provider)
        elif provider.profile.name in self._shown:
            self._show(provider.profile.name)  # the paused one may have been replaced, and be gone
        if provider.profile.name not in self._shown:
            self.outages.ended(provider, f"profile {provider.profile.name} answers again")

    def failed(self, provider: Provider, trial: Pause | None, error: ProviderError, advice: str) -> bool:
        """Whether this is an outage of the whole profile, which is then in the log."""
        pause = self._pauses.get(provider)
        if error.failure not in _LENGTHS:
            if trial:
                self.undecided(trial)
            return False
        self.outages.failed(provider, error.failure, advice)
        if pause and pause is not trial:
            return True
        if not pause and not _is_conclusive(error) and provider not in self._failed_last:
            self._failed_last[provider] = True
            return True
        failed_trials = pause.failed_trials + 1 if pause else 0
        length = _length(error, failed_trials)
        self._pauses[provider] = Pause(error.failure, length, _now() + length, failed_trials)
        self._show(provider.profile.name)
        return True

    def reconnected(self, provider: Provider, message: str) -> None:
        """Its models have been listed, after a try that failed."""
        if not (pause := self._pauses.get(provider)) or pause.failure not in _UNSEEN_BY_A_CHECK:
            self._end(provider)
            self.outages.ended(provider, message)

    def end_all(self) -> None:
        self._failed_last.clear()
        for provider in list(self._pauses):
            self._end(provider)
            self.outages.ended(provider, f"profile {provider.profile.name} is tried afresh: the settings were saved")

    def _end(self, provider: Provider) -> None:
        self._failed_last.pop(provider, None)
        if self._pauses.pop(provider, None):
            self._show(provider.profile.name)

    def _show(self, name: str) -> None:
        prefix, reason, until = f"{origins.DRIVER}.profile.{name}.paused", "", ""
        self._shown.discard(name)
        if pause := next((pause for provider, pause in self._pauses.items() if provider.profile.name == name), None):
            self._shown.add(name)
            time = self._clock() + timedelta(seconds=pause.until - _now())
            reason, until = pause.failure.name.lower(), time.astimezone(self._zone).isoformat(timespec="seconds")
        values = {f"{prefix}.reason": reason, f"{prefix}.until": until, prefix: "1" if pause else "0"}
        self._table.commit(values, origins.DRIVER)


def _is_conclusive(error: ProviderError) -> bool:
    """Others take two in a row. One turn may be slow, too large for a rate limit, or get a 403 for its model alone."""
    is_bad_key = error.failure is Failure.AUTH and not error.detail.startswith("HTTP 403")
    return is_bad_key or error.failure is Failure.QUOTA or bool(error.retry_after)


def _length(error: ProviderError, failed_trials: int) -> float:
    first, longest = _LENGTHS[error.failure]
    growth = 2.0 ** min(failed_trials, 16)
    if error.retry_after:  # one that keeps proving too short must not make a storm either
        return max(min(error.retry_after, LONGEST_RETRY_AFTER), min(growth, longest))
    return min(first * growth, longest)


def _now() -> float:
    return asyncio.get_running_loop().time()
