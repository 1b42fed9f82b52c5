"""An I/O server: takes the commands for its datapoints, and opens and closes its sessions."""

import asyncio
import logging
import secrets
from collections.abc import Awaitable
from typing import NamedTuple

from datapoints import origins
from datapoints.names import is_session_id
from datapoints.refusal import Refused, Unsaved
from datapoints.table import Pending, Table
from driver.clock import Clock
from driver.config.load import Config
from driver.config.settings import IOServerSettings
from driver.engine.engine import Engine
from driver.engine.provider import Provider
from driver.engine.turn import Outcome, Question, TurnOptions
from driver.ioserver.commands import Command, parse_command
from driver.ioserver.connection import ConnectionCheck
from driver.ioserver.histories import Histories
from driver.ioserver.loopguard import LoopGuard
from driver.ioserver.outcomes import lost_in_restart
from driver.ioserver.session import Saving, Session, Surroundings
from driver.ioserver.tasks import TaskBoard
from driver.site.cameras.pictures import Pictures
from driver.tasks import wait_at_most
from driver.tools.catalog import Catalog
from driver.tools.policy import Caller
from resolvers.tokens import split_staged
from state.home import sessions_folder
from state.sessions import SessionStore

log = logging.getLogger(__name__)

TICK = 15
CLOSED_READABLE = 60
_SHORT_LIST = 256
_LISTED_A_SECOND = 10_000
# Long enough that clients seldom see an `offline` that only means "not checked yet".
_FIRST_CHECK_WAIT = 2


class _Closed(NamedTuple):
    names: list[str]
    removal: asyncio.TimerHandle
    guard: LoopGuard  # a rule that closes and sends again is a loop too


class IOServer:
    def __init__(
        self,
        settings: IOServerSettings,
        config: Config,
        table: Table,
        engine: Engine,
        provider: Provider,
        catalog: Catalog,
        pictures: Pictures,
        clock: Clock,
    ) -> None:
        self.name, self.settings, self.pictures = settings.name, settings, pictures
        self._table, self._secrets, self._max_sessions = table, config.secrets, config.limits.sessions
        self._connection = ConnectionCheck(settings, provider, engine.pauses, config.secrets)
        self._engine, self._provider = engine, provider
        self._sessions: dict[str, Session] = {}
        self._closed: dict[str, _Closed] = {}
        self._load_problems: list[str] = []
        self._list_due: asyncio.TimerHandle | None = None
        self._checked = asyncio.Event()
        store = SessionStore(sessions_folder(config.home, self.name)) if settings.persist else None
        options = {flag: _turn_options(settings, config, catalog, anonymous=flag) for flag in (False, True)}

        def answer(question: Question, outcome: Outcome) -> Awaitable[Outcome]:
            return engine.run(provider, options[question.anonymous], question, outcome)

        self._around = Surroundings(
            settings,
            table,
            clock,
            config.secrets,
            store,
            pictures,
            engine.shoot,
            answer,
            self.reject,
            self._close,
            Histories(settings, config.limits.history_mb),
        )
        self.board = TaskBoard(settings, config, table, engine, provider, catalog, pictures, clock, self.reject)

    async def start(self) -> None:
        self._publish({"rejected": ""})
        if self._around.store:
            await self._restore(self._around.store)
        self._publish_connection()
        self._publish_list()
        self._table.own(self.name, self)
        self.board.start()
        self._around.tasks.start(self._watch_connection(), f"{self.name} connection")
        self._around.tasks.start(self._tick(), f"{self.name} upkeep")

    async def first_check(self) -> None:
        await wait_at_most(_FIRST_CHECK_WAIT, self._checked.wait())

    async def stop(self) -> None:
        await self.board.stop()
        if self._list_due:
            self._list_due.cancel()
        for closed in self._closed.values():
            closed.removal.cancel()
        for session in self._sessions.values():
            session.stop()
        await self._around.tasks.cancel_all()
        if self._around.store:
            await self._around.store.close()

    def obstacle(self) -> str:
        """Why a message sent now would fail, or empty."""
        return self._engine.obstacle(self._provider, self._connection.error)

    def fleeting_names(self) -> list[str]:
        """The datapoints that a restart will not bring back."""
        names = [name for closed in self._closed.values() for name in closed.names]
        if not self._around.store:
            names += [name for session in self._sessions.values() for name in session.values()]
            names.append(f"{self.name}.session.list")
        else:
            names += [name for session in self._sessions.values() for name in self.pictures.values(session.name)]
        return names + self.board.fleeting_names()

    def command(self, name: str, value: str, origin: str) -> Pending | None:
        try:
            if name.startswith(f"{self.name}.task."):
                self.board.command(name, value, origin)
                return None
            command = parse_command(name, value)
            saving = self._carry_out(command, value, origin)
        except Refused as refusal:
            self.reject(name, refusal, origin)
            raise
        # A send that cannot be saved gets a warning with its answer instead.
        if saving is None or command.action == "send":
            return saving
        return self._around.tasks.start(self._confirm(saving, name, origin), name)

    async def _confirm(self, saving: Saving, name: str, origin: str) -> Refused | None:
        await self._engine.audit.forgotten()
        if (error := await asyncio.shield(saving)) is None:
            return None
        refusal = Unsaved(error.strerror)
        self.reject(name, refusal, origin)
        return refusal

    def reject(self, name: str, refusal: Refused, origin: str) -> None:
        reason = self._secrets.mask_content(f"{name}: {refusal}")
        log.error("refused %s (from %s)", reason, origin)
        self._table.commit({f"{self.name}.rejected": reason}, self.name, events=[f"{self.name}.rejected"])

    def _carry_out(self, command: Command, value: str, origin: str) -> Saving | None:
        """What is refused here does not even open a session."""
        session_id = command.session_id
        match command.action:
            case "new":
                return None if session_id in self._sessions else self._create(session_id or self._unused_id()).open()
            case "send":
                self._check_message(session_id, value)
                return self._session(session_id).send(value, origin)
            case "attach":
                self._around.staging.require_room(session_id, items := split_staged(value))
                return self._session(session_id).stage(items, anonymous=origin == origins.MQTT)
            case "attach.clear":
                return self._session(session_id).clear_staged()
            case "history.clear":
                return self._erased_from_audit(self._session(session_id)).clear_history()
            case "reset":
                return self._erased_from_audit(self._session(session_id)).reset()
        return self._close(self._session(session_id))

    def _check_message(self, session_id: str, text: str) -> None:
        self._around.histories.require_room(session_id)
        session = self._sessions.get(session_id)
        if not text.strip() and not (session and session.has_staged):
            raise Refused("invalid", "the message is empty")
        if closed := self._closed.get(session_id):
            closed.guard.check((text, ()), asyncio.get_running_loop().time())

    def _erased_from_audit(self, session: Session) -> Session:
        if self._around.store:
            self._engine.audit.forget(session.name)
        return session

    def _session(self, session_id: str) -> Session:
        return self._sessions.get(session_id) or self._create(session_id)

    def _create(self, session_id: str) -> Session:
        if len(self._sessions) >= self._max_sessions:
            raise Refused("limit", f"{self._max_sessions} sessions are open already (limits.sessions)")
        session = self._sessions[session_id] = Session(session_id, self._around)
        if closed := self._closed.pop(session_id, None):
            closed.removal.cancel()
            session.guard = closed.guard
        self._list_changed()
        return session

    def _close(self, session: Session) -> Saving | None:
        del self._sessions[session.id]
        return self._erased_from_audit(session).close(lambda: self._announce_closed(session))

    def _announce_closed(self, session: Session) -> None:
        if len(self._closed) >= self._max_sessions:
            self._forget(next(iter(self._closed)))
        values = session.values() | {f"{session.name}.expires": "", f"{session.name}.status": "closed"}
        removal = asyncio.get_running_loop().call_later(CLOSED_READABLE, self._forget, session.id)
        self._closed[session.id] = _Closed(list(values), removal, session.guard)
        self._table.commit(values, self.name)
        self._list_changed()

    def _forget(self, session_id: str) -> None:
        closed = self._closed.pop(session_id)
        closed.removal.cancel()
        self._table.remove(closed.names, self.name)

    def _unused_id(self) -> str:
        while (session_id := secrets.token_hex(4)) in self._sessions:
            pass
        return session_id

    def _list_changed(self) -> None:
        """A long list is published later the longer it is, or the work would grow with its square."""
        if len(self._sessions) <= _SHORT_LIST:
            self._publish_list()
        elif not self._list_due:
            delay = len(self._sessions) / _LISTED_A_SECOND
            self._list_due = asyncio.get_running_loop().call_later(delay, self._publish_list)

    def _publish_list(self) -> None:
        if self._list_due:
            self._list_due.cancel()
        self._list_due = None
        self._publish({"session.list": ", ".join(self._sessions)})

    def _publish(self, values: dict[str, str]) -> None:
        self._table.commit({f"{self.name}.{key}": value for key, value in values.items()}, self.name)

    async def _restore(self, store: SessionStore) -> None:
        loaded = await store.load()
        self._load_problems = loaded.problems
        for problem in loaded.problems:
            log.error("%s: %s", self.name, problem)
        for session_id, saved in sorted(loaded.conversations.items(), key=lambda item: item[1].state.started):
            if is_session_id(session_id):
                session = self._sessions[session_id] = Session(session_id, self._around, saved)
                self._table.commit(session.values(), self.name)
                if waiting := saved.state.waiting:
                    self.reject(f"{session.name}.send", Refused("offline", lost_in_restart(waiting)), origins.DRIVER)

    async def _watch_connection(self) -> None:
        while True:
            due = asyncio.get_running_loop().time() + TICK
            await self._connection.run()
            self._publish_connection()
            self._checked.set()
            await asyncio.sleep(due - asyncio.get_running_loop().time())

    def _publish_connection(self) -> None:
        check = self._connection
        self._publish(
            {
                "model": check.model,
                "warning": "; ".join(filter(None, [check.warning, *self._load_problems])),
                "connection.error": check.error,
                "connection": "offline" if check.error else "online",
            }
        )

    async def _tick(self) -> None:
        while True:
            await asyncio.sleep(TICK)
            if self.settings.timeout_minutes:
                self._table.commit({f"{s.name}.expires": s.expires() for s in self._sessions.values()}, self.name)
            if self._around.store:
                await self._around.store.catch_up()


def _turn_options(settings: IOServerSettings, config: Config, catalog: Catalog, *, anonymous: bool) -> TurnOptions:
    profile, origin = config.profiles[settings.profile], f"model of {settings.name}"
    caller = Caller("ioserver", profile.tools, origin, profile.writable, profile.name, anonymous, local=profile.local)
    toolbox = catalog.toolbox(caller)
    return TurnOptions(
        settings.model,
        config.secrets.mask_content(settings.system),
        settings.max_output_tokens,
        toolbox if toolbox.specs else None,
        settings.parallel_tools,
        settings.max_tool_rounds,
    )
