"""Passwords, and the tokens that browsers hold in their place."""

import asyncio
import hashlib
import hmac
import secrets
from datetime import timedelta

from driver.changes import Signal
from driver.clock import Clock
from driver.config.load import Config
from driver.site.visitors import MANAGER, Person, Role
from state.sign_ins import SignIn, SignInFile

# How long one lasts unused. A tablet on the wall should not ask again.
LIFETIMES: dict[Role, timedelta] = {"manager": timedelta(days=7), "client": timedelta(days=90)}
MOST_PER_PERSON = 32
_RENEWED_EVERY = timedelta(hours=1)
_EARLIEST_YEAR = 2026


class SignIns:
    def __init__(self, config: Config, file: SignInFile, saved: dict[str, SignIn], clock: Clock) -> None:
        secrets = {MANAGER: config.manager.password} | {
            Person("client", u.name): u.password for u in config.client_users
        }
        self._passwords = {who: text for who, secret in secrets.items() if (text := secret.get_secret_value())}
        self._file, self._sign_ins, self._clock = file, saved, clock
        # When each was last used, by the loop's clock. One that is only saved may be of an earlier password.
        self._used: dict[str, float] = {}
        self._elapsed = asyncio.get_running_loop().time
        self.ended = Signal()

    def is_on(self, role: Role) -> bool:
        return any(who.role == role for who in self._passwords)

    def has_manager(self) -> bool:
        """For a run, which outlasts the request that began it."""
        managers = (key for key, sign_in in self._sign_ins.items() if sign_in.role == "manager")
        return any(key in self._used and self._is_current(key) for key in managers)

    async def begin(self, who: Person, password: str) -> str | None:
        """A new token, if the password is right."""
        expected = self._passwords.get(who)
        if not hmac.compare_digest(_digest(password), _digest(expected or "")) or not expected:
            return None
        token = secrets.token_urlsafe(32)
        own = [key for key, sign_in in self._sign_ins.items() if (sign_in.role, sign_in.name) == who]
        if len(own) >= MOST_PER_PERSON:
            del self._sign_ins[min(own, key=lambda key: self._sign_ins[key].renewed)]
            self.ended.fire()
        seal = self._seal(token, who)
        self._sign_ins[_digest(token)] = SignIn(role=who.role, name=who.name, seal=seal, renewed=self._clock())
        self._used[_digest(token)] = self._elapsed()
        await self._save()
        return token

    async def holder(self, role: Role, token: str) -> Person | None:
        """Asking counts as use."""
        sign_in = self._sign_ins.get(key := _digest(token))
        if not sign_in or sign_in.role != role or not self._is_current(key):
            return None
        who = Person(role, sign_in.name)
        if not hmac.compare_digest(sign_in.seal, self._seal(token, who)):
            return None
        self._used[key] = self._elapsed()
        if abs(self._clock() - sign_in.renewed) > _RENEWED_EVERY:
            sign_in.renewed = self._clock()
            await self._save()
        return who

    async def end(self, token: str) -> None:
        if self._sign_ins.pop(_digest(token), None):
            self.ended.fire()
            await self._save()

    def _seal(self, token: str, who: Person) -> str:
        """Ties a sign-in to the password, so that a new one ends it. Without the token it tells nothing of either."""
        return hmac.new(token.encode(), self._passwords[who].encode(), "sha256").hexdigest()

    def _is_current(self, key: str) -> bool:
        """A date far ahead must not make one last for years. A clock that was never set signs nobody out."""
        sign_in, now = self._sign_ins[key], self._clock()
        if key in self._used:
            unused = timedelta(seconds=self._elapsed() - self._used[key])
        else:
            unused = timedelta() if now.year < _EARLIEST_YEAR else abs(now - sign_in.renewed)
        return Person(sign_in.role, sign_in.name) in self._passwords and unused < LIFETIMES[sign_in.role]

    async def _save(self) -> None:
        self._sign_ins = {key: sign_in for key, sign_in in self._sign_ins.items() if self._is_current(key)}
        self._used = {key: time for key, time in self._used.items() if key in self._sign_ins}
        await self._file.save(self._sign_ins)


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
