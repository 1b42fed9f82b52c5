"""Puts a task's question to the model, and decides what its answer is worth."""

import logging
from dataclasses import replace
from datetime import datetime
from functools import partial
from typing import NamedTuple

from driver.config.bundles import RULES
from driver.config.load import Config
from driver.config.settings import IOServerSettings
from driver.config.tasks import TaskSettings
from driver.engine.engine import Engine
from driver.engine.provider import Provider
from driver.engine.turn import Outcome, Question, TurnOptions
from driver.ioserver.tasks import wording
from driver.ioserver.tasks.answers import Invalid, TooWordy, Value, fault_in, read_answer
from driver.tools.catalog import Catalog
from driver.tools.policy import Caller
from resolvers.prompt import Shots

log = logging.getLogger(__name__)


class Verdict(NamedTuple):
    values: dict[str, Value] | None  # none without a valid answer
    reason: str
    outcome: Outcome


class Asker:
    def __init__(
        self,
        task: TaskSettings,
        server: IOServerSettings,
        config: Config,
        engine: Engine,
        provider: Provider,
        catalog: Catalog,
    ) -> None:
        self.name = f"{server.name}.task.{task.name}"
        self._task, self._engine, self._provider, self._secrets = task, engine, provider, config.secrets
        self._references = [reference.path for reference in task.references]
        # Not in the message: a small model that reads the choices there gives the first, whatever it sees.
        system = f"{task.system or server.system}\n\n{wording.instruction(task)}".lstrip()
        profile = config.profiles[server.profile]
        bundles = profile.tools & {bundle for tool in task.tools for bundle in RULES[tool].bundles}
        # Never anonymous: whoever runs a task gives only an ID, which the model does not see.
        caller = Caller("ioserver", bundles, f"model of {self.name}", profile.writable, profile.name)
        toolbox = catalog.toolbox(replace(caller, local=profile.local, only=task.tools))
        self._options = TurnOptions(
            task.model or server.model,
            config.secrets.mask_content(system),
            task.max_output_tokens or server.max_output_tokens,
            toolbox if toolbox.specs else None,
            server.parallel_tools,
            server.max_tool_rounds,
            needs_tools=True,
            schema=wording.schema(task.fields),
            find_fault=partial(fault_in, task.fields),
        )

    def question(self, request_id: str, origin: str, now: datetime, shots: Shots | None) -> Question:
        return Question(
            self.name,
            self._task.prompt,
            now,
            self._references,
            shots=shots,
            surface="task",
            origin=origin,
            request_id=request_id,
        )

    async def ask(self, question: Question) -> Verdict:
        """The engine asks no model that would not see all that a task's prompt names."""
        outcome = await self._engine.run(self._provider, self._options, question)
        if outcome.error:
            return Verdict(None, outcome.error, outcome)
        if outcome.truncated:
            return self._failed(outcome.flaw, outcome)
        try:
            values = read_answer(self._task.fields, outcome.answer)
        except TooWordy as wordy:
            values = wordy.values
        except Invalid:
            return self._failed(outcome.flaw, outcome)
        # Again, since JSON's escapes can hide a secret from the engine.
        values = {name: self._secrets.mask_content(v) if isinstance(v, str) else v for name, v in values.items()}
        untold = ", ".join(name for name, value in values.items() if value is None)
        reason = "; ".join(filter(None, (untold and f"the model cannot tell: {untold}", outcome.flaw)))
        return Verdict({field.name: values.get(field.name) for field in self._task.fields}, reason, outcome)

    def _failed(self, reason: str, outcome: Outcome) -> Verdict:
        reason = self._secrets.mask_content(reason)
        log.error("%s: %s", self.name, reason)
        return Verdict(None, reason, outcome)
