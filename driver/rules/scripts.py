"""Runs the rules' JavaScript, one block at a time and in order. Each file has a scope of its own."""

import asyncio
import logging
import re
from contextlib import aclosing, suppress
from datetime import tzinfo
from functools import partial

from driver.rules import reference
from driver.rules.agenda import Agenda
from driver.rules.backlog import Backlog
from driver.rules.causes import Run
from driver.rules.functions import Caller, Functions
from driver.rules.problems import Place, Problems
from driver.rules.rule import Trigger
from driver.sandbox.sandbox import Killed, Limits, NotStarted, Overran, Sandbox, Scope, Script, ScriptError

log = logging.getLogger(__name__)

LIMITS = Limits()

_UNDEFINED = re.compile(r"ReferenceError: (\w+) is not defined")

Job = tuple[Run, Trigger]


class Scripts:
    def __init__(self, functions: Functions, agenda: Agenda, problems: Problems, zone: tzinfo) -> None:
        self._functions, self._agenda, self._problems = functions, agenda, problems
        self._sandbox = Sandbox(LIMITS, zone)
        self._queue = Backlog[Job | bool]()  # a bool is a reload, and says whether the new rules have JavaScript
        self._has_work = asyncio.Event()
        self._setup: dict[str, list[Job]] = {}  # what has given each file its variables and functions

    def start(self, run: Run, trigger: Trigger) -> None:
        if refusal := self._queue.refusal(trigger.value):
            self._problems.report(run.rule.place, "limit", refusal)
        else:
            self._enqueue((run, trigger), trigger.value)

    def start_afresh(self, *, is_needed: bool) -> None:
        """Drops all variables, once the blocks that are waiting have run."""
        self._enqueue(is_needed)

    async def serve(self) -> None:
        async with aclosing(self._sandbox):
            while await self._has_work.wait():
                while self._queue:
                    job = self._queue.take()
                    try:
                        await (self._renew(job) if isinstance(job, bool) else self._carry_out(job))
                    except Exception:
                        log.exception("a rule's JavaScript failed with an internal error")
                self._has_work.clear()

    def _enqueue(self, job: Job | bool, value: str | None = None) -> None:
        self._queue.add(job, value)
        self._has_work.set()

    async def _renew(self, is_needed: bool) -> None:
        self._setup.clear()
        await self._sandbox.aclose()
        if is_needed:  # so that the first event does not wait for a process to start
            with suppress(ScriptError):
                await self._sandbox.check(Script(""))

    async def _carry_out(self, job: Job) -> None:
        run, trigger = job
        if self._agenda.is_stopped(run.rule):
            return
        setup = self._setup.setdefault(run.rule.place.file, [])
        try:
            if not self._sandbox.has_scope(run.rule.place.file):
                await self._replay(setup)
            await self._run(job, is_replay=False)
        except ScriptError as error:
            self._agenda.act_now(run, partial(self._report, run, error))
            if isinstance(error, Killed) and not isinstance(error, NotStarted):
                return
        if trigger.is_setup:
            setup.append(job)

    async def _replay(self, setup: list[Job]) -> None:
        """The process was killed. Without INIT's variables, the file's other blocks would fail from now on."""
        for job in setup:
            try:
                await self._run(job, is_replay=True)
            except NotStarted:
                raise
            except Killed:
                setup.remove(job)
                return await self._replay(setup)
            except ScriptError:
                pass  # as it did the first time
        return None

    async def _run(self, job: Job, *, is_replay: bool) -> None:
        run, trigger = job
        assert run.rule.script
        self._functions.caller = Caller(run, lambda: self._sandbox.calling_line, is_replay)
        values = {"triggerKey": trigger.key, "triggerValue": trigger.value, "__run": int(not is_replay)}
        arguments = [] if run.rule.script.parameters is None else [trigger.key, trigger.value]
        await self._sandbox.run(run.rule.script, Scope(run.rule.place.file, self._functions.by_name), arguments, values)

    def _report(self, run: Run, error: ScriptError) -> None:
        place = Place(run.rule.place.file, error.line or run.rule.place.line)
        name = undefined[1] if (undefined := _UNDEFINED.fullmatch(str(error))) else None
        if isinstance(error, Overran):
            self._agenda.stop(run.rule, str(error))
        elif name in reference.JAVA:
            self._problems.report(place, "unsupported", "Java classes are not supported")
        elif name in reference.UNSUPPORTED_FUNCTIONS or name == "sessionId":
            self._problems.report(place, "unsupported", f"HSYCO's {name} is not supported")
        else:
            self._problems.report(place, "script", str(error))
