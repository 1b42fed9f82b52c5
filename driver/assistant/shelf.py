"""Everyone's conversations, each to be found only by its owner."""

import asyncio
import logging
import secrets
from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, suppress
from functools import partial
from pathlib import Path
from typing import get_args

from datapoints.refusal import Refused
from datapoints.table import Table
from driver.assistant.activity import Activity
from driver.assistant.conversation import Conversation, Keeping, no_such_conversation
from driver.assistant.run import after_interruption
from driver.changes import Signal
from driver.clock import Clock
from driver.config.load import Config
from driver.site.cache import OCCUPANTS_SHARE, FileCache
from driver.site.privacy import masked_for
from driver.site.visitors import MANAGER, Person, Role
from driver.tasks import Tasks
from state.chat import ChatState, Head, Totals
from state.chat_folder import ChatFolder, saved_chats
from state.home import assistant_folder
from state.outage import Outage

log = logging.getLogger(__name__)

MAX_EMPTY = 16
TICK = 30
IDLE_SECONDS = 300
_MOST_IDLE_IN_MEMORY = 16


class Shelf:
    def __init__(self, config: Config, table: Table, cache: FileCache, clock: Clock) -> None:
        self._config, self._clock, self._activity = config, clock, Activity(table, clock)
        people = [MANAGER, *(Person("client", user.name) for user in config.client_users)]
        self._owned: dict[Person, dict[str, Conversation]] = {who: {} for who in people}
        self.changed = {who: Signal() for who in people}
        self._saved: dict[Role, set[str]] = {role: set() for role in get_args(Role)}
        self._busy: dict[Role, set[str]] = {role: set() for role in get_args(Role)}
        self._in_memory: set[Conversation] = set()
        self._threads = ThreadPoolExecutor(4, "assistant")
        secrets_of = partial(masked_for, config=config)
        outage = Outage(f"Assistant's conversations in {assistant_folder(config.home)}")
        self._keeping = Keeping(
            cache, config.limits.attachments, secrets_of, self._threads, Tasks(), self._in_memory, self._note, outage
        )

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        tasks = Tasks()
        try:
            for who in self._owned:
                await self._restore(who)
            for role in get_args(Role):
                self._publish(role, Totals())
            tasks.start(self._keep_up(), "the Assistant's upkeep")
            yield
        finally:
            await tasks.cancel_all()
            await self._catch_up()
            await self._keeping.writes.cancel_all()
            await asyncio.to_thread(self._threads.shutdown)

    def listed(self, who: Person) -> list[Conversation]:
        return [conversation for conversation in self._owned[who].values() if conversation.is_saved]

    def get(self, who: Person, conversation_id: str) -> Conversation:
        if not (conversation := self._owned[who].get(conversation_id)):
            raise no_such_conversation()
        self._let_go()
        return conversation

    def create(self, who: Person) -> Conversation:
        """It is saved with its first message. Until then it gives way to newer ones."""
        self.require_room(who)
        empty = [conversation for conversation in self._owned[who].values() if not conversation.is_saved]
        if len(empty) >= MAX_EMPTY:
            min(empty, key=lambda each: (not each.is_idle, bool(each.uploads.tags()))).discard()
        head = Head(state=ChatState(self._clock()), totals=Totals())
        return self._add(who, ChatFolder(self._folder(who) / secrets.token_hex(12)), head, is_saved=False)

    def require_room(self, who: Person) -> None:
        if len(self.listed(who)) >= (most := self._config.assistant.conversations):
            raise Refused("limit", f"you can keep {most} conversations; delete one to start another")

    def require_disk(self, who: Person) -> None:
        """Nothing is deleted to make room. The occupants have as much as the Manager, and cannot take the Manager's."""
        sizes = {person: sum(each.size for each in owned.values()) for person, owned in self._owned.items()}
        most = self._config.assistant.disk_mb
        if sizes[who] >= (own := most if who == MANAGER else most * OCCUPANTS_SHARE) * 2**20:
            raise Refused("limit", f"your conversations take {own:g} MB (assistant.disk.mb); delete some to go on")
        if sum(size for person, size in sizes.items() if person.role == who.role) >= most * 2**20:
            remedy = "delete some of yours, or tell whoever looks after the building"
            raise Refused("limit", f"the occupants' conversations take {most:g} MB (assistant.disk.mb); {remedy}")

    def _add(self, who: Person, folder: ChatFolder, head: Head, *, is_saved: bool) -> Conversation:
        conversation = Conversation(who, folder, head, self._keeping, is_saved=is_saved)
        self._owned[who][conversation.id] = conversation
        return conversation

    def _folder(self, who: Person) -> Path:
        return assistant_folder(self._config.home) / "-".join(filter(None, who))

    async def _restore(self, who: Person) -> None:
        problems: list[str] = []
        for folder, head in await asyncio.to_thread(saved_chats, self._folder(who), problems):
            conversation = self._add(who, folder, head, is_saved=True)
            self._saved[who.role].add(conversation.id)
            if head.state.is_busy:
                with suppress(Refused):
                    async with self.get(who, conversation.id).opened():
                        await conversation.report(after_interruption(head.state))
        for problem in problems:
            log.error("%s", problem)

    def _note(self, conversation: Conversation, spent: Totals) -> None:
        who, is_there = conversation.owner, not conversation.is_gone
        if not is_there:
            self._owned[who].pop(conversation.id, None)
        for ids, holds in (self._saved, conversation.is_saved), (self._busy, conversation.state.is_busy):
            (ids[who.role].add if holds and is_there else ids[who.role].discard)(conversation.id)
        self.changed[who].fire()
        self._publish(who.role, spent)

    def _publish(self, role: Role, spent: Totals) -> None:
        self._activity.publish(role, len(self._saved[role]), self._busy[role], spent)

    async def _keep_up(self) -> None:
        while True:
            await asyncio.sleep(TICK)
            await self._catch_up()
            self._let_go()
            for conversation in self._in_memory:
                conversation.changed.fire()  # an upload may have expired

    async def _catch_up(self) -> None:
        for conversation in [conversation for conversation in self._in_memory if conversation.is_behind]:
            await conversation.catch_up()

    def _let_go(self) -> None:
        now = asyncio.get_running_loop().time()
        idle = sorted((c for c in self._in_memory if c.is_idle), key=lambda c: c.last_used, reverse=True)
        for rank, conversation in enumerate(idle):
            if rank >= _MOST_IDLE_IN_MEMORY or now - conversation.last_used > IDLE_SECONDS:
                conversation.let_go()
                self._in_memory.remove(conversation)
