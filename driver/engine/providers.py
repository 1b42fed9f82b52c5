"""The providers of all profiles. The Manager can replace the profiles while the driver runs."""

import asyncio
import weakref
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Literal

from driver.config.fallback import fallbacks
from driver.config.profiles import Profile
from driver.engine.budget import Ledger
from driver.engine.provider import Provider
from driver.site.visitors import Role
from driver.tasks import Tasks
from providers.connect import connect
from providers.models import ProviderName

Close = Callable[[], Awaitable[None]]
Use = Role | Literal["ioserver"]


class Providers:
    def __init__(
        self, profiles: dict[str, Profile], ledger: Ledger | None = None, on_adopt: Callable[[], None] = lambda: None
    ) -> None:
        self.profiles, self._ledger, self._on_adopt = profiles, ledger, on_adopt
        self._made: dict[str, Provider] = {}
        self._imported: set[ProviderName] = set()
        self._retired: set[Close] = set()
        self._closing = Tasks()

    def get(self, name: str) -> Provider:
        if name not in self._made:
            self._made[name] = Provider(self.profiles[name], self._ledger.account(name) if self._ledger else None)
            self._imported.add(self.profiles[name].provider)
        return self._made[name]

    def enabled(self, role: Role) -> list[Provider]:
        """In order of priority."""
        return [self.get(name) for name, profile in self.profiles.items() if getattr(profile, role)]

    def fallbacks(self, provider: Provider, use: Use) -> list[Provider]:
        """Those of its chain that are enabled for this use."""
        return [self.get(other.name) for other in fallbacks(provider.profile, self.profiles) if getattr(other, use)]

    async def adopt(self, profiles: dict[str, Profile]) -> None:
        """Whoever holds a replaced provider, as a run or an I/O server does, goes on with it until letting it go."""
        named = {profile.fallback for profile in profiles.values()}
        wanted = [p for p in profiles.values() if p.manager or p.client or (p.ioserver and p.name in named)]
        for profile in wanted:
            await self.import_sdk(profile)
        self.profiles = profiles
        if self._ledger:
            self._ledger.adopt(profiles)
        for name in [name for name, made in self._made.items() if made.profile != profiles.get(name)]:
            self._retire(self._made.pop(name))
        for profile in wanted:
            self.get(profile.name)
        self._on_adopt()

    async def import_sdk(self, profile: Profile) -> None:
        """On a thread. The SDKs' environment variables are hidden meanwhile, so read no configuration beside it."""

        async def rehearse() -> None:
            await connect(profile.provider, profile.url, "").close()

        if profile.provider not in self._imported:
            await asyncio.to_thread(lambda: asyncio.run(rehearse()))
            self._imported.add(profile.provider)

    async def close(self) -> None:
        closes, self._retired = [*self._retired, *(provider.close for provider in self._made.values())], set()
        await self._closing.cancel_all()
        for close in closes:
            await close()

    def _retire(self, provider: Provider) -> None:
        loop, close = asyncio.get_running_loop(), provider.close
        self._retired.add(close)

        async def end() -> None:
            await close()
            self._retired.discard(close)

        def start() -> None:
            if close in self._retired:
                self._closing.start(end(), "closing a replaced provider")

        def let_go() -> None:  # on whichever thread dropped it last
            with suppress(RuntimeError):
                loop.call_soon_threadsafe(start)

        weakref.finalize(provider, let_go)
