"""Real turns on each model in use. They run in an empty home, so nothing of the site reaches the provider."""

import asyncio
import json
import re
import tempfile
import time
import wave
from collections.abc import AsyncIterator, Callable, Collection
from contextlib import AsyncExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import get_args

from PIL import Image, ImageDraw

from datapoints import origins
from datapoints.refusal import excerpt
from driver.app.parts import Parts, open_parts
from driver.check.finding import Finding
from driver.check.providers import uses_of
from driver.clock import system_clock
from driver.config.bundles import Surface
from driver.config.load import Config, load
from driver.config.profiles import BUDGET_FIELDS
from driver.config.task_fields import TaskField, parse_kind
from driver.engine.provider import Provider
from driver.engine.turn import Outcome, Question, TurnOptions
from driver.ioserver.tasks import wording
from driver.tools.policy import Caller
from driver.tools.trail import Spending
from providers.errors import ProviderError
from providers.messages import Turn
from providers.models import Capability, Feature, Model, Tier

# The Manager's password only brings the editors' tools into the catalog: nothing listens.
_SETTINGS = b"timezone = UTC\nmanager.password = nobody-signs-in"
_READINGS = {"k.meter.1": "472", "k.meter.2": "915"}
_CIRCLES = {"a.png": "green", "b.pdf": "blue", "c.png": "red"}
_SLOW_SECONDS = 60
_FIELDS = [TaskField("legs", parse_kind("integer"), "How many legs")]


@dataclass(frozen=True, slots=True)
class _Trial:
    subject: str
    prompt: str
    expected: str  # a pattern that a right answer holds
    needs: frozenset[Capability] = frozenset()
    bundle: str = ""  # whose tool it takes
    follows_up: bool = False  # on the trial before it, and streamed
    typed: bool = False


_ANSWER = _Trial("an answer", "What is the capital of France?", "Paris")
_TOOLS: frozenset[Capability] = frozenset({"tools"})
_TRIALS = (
    _ANSWER,
    _Trial("a streamed follow-up", "And of Italy?", "Rom[ea]", follows_up=True),
    _Trial("a tool", "Read the datapoint k.meter.1. What is its value?", "472", _TOOLS, "runtime_state"),
    _Trial("a streamed follow-up with a tool", "And k.meter.2?", "915", _TOOLS, "runtime_state", follows_up=True),
    _Trial("a picture", "file:a.png What colour is the circle?", "green", frozenset({"image"})),
    _Trial(
        "a tool's picture",
        "Read the image file c.png with your tool. What colour is the circle?",
        "red",
        _TOOLS | {"image"},
        "runtime_media",
    ),
    _Trial("a PDF", "file:b.pdf What colour is the circle?", "blue", frozenset({"pdf"})),
    _Trial("a sound", "file:d.wav Is this recording loud or silent?", "silen|quiet", frozenset({"audio"})),
    _Trial("a task's schema", "How many legs does a dog have?", r'"legs":\s*4', typed=True),
)


async def live_model_findings(config: Config) -> AsyncIterator[Finding]:
    uses = [(use.profile, use.tier) for use in uses_of(config)]
    uses += ((server.profile, task.model) for server in config.ioservers for task in server.tasks if task.model)
    tiers = {name: [tier for each, tier in uses if each == name] for name, _ in uses}
    async with AsyncExitStack() as stack:
        home = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        await asyncio.to_thread(_write_samples, home)
        # A fallback's answer would hide a fault, and a low cap would pass for one.
        lifted = dict.fromkeys({"fallback", *BUDGET_FIELDS} - {"prices"})
        profiles = {name: profile.model_copy(update=lifted) for name, profile in config.profiles.items()}
        empty = replace(load(home, _SETTINGS, b""), profiles=profiles, secrets=config.secrets)
        parts = await open_parts(empty, system_clock, list, stack)
        parts.table.commit(_READINGS, origins.DRIVER)
        for name, in_use in tiers.items():
            if not profiles[name].lacks_key:
                async for finding in _Examiner(parts, parts.providers.get(name)).findings(in_use):
                    yield finding


class _Examiner:
    def __init__(self, parts: Parts, provider: Provider) -> None:
        self._parts, self._provider, self._profile = parts, provider, provider.profile
        self._outcomes: list[Outcome] = []
        profile = provider.profile
        surface: Surface = "manager" if profile.manager else "ioserver" if profile.ioserver else "client"
        self._caller = Caller(surface, profile.tools, "aigen check")

    async def findings(self, in_use: Collection[Tier]) -> AsyncIterator[Finding]:
        """The Assistant can call on the other tiers too, so those are asked one question."""
        others = get_args(Tier) if self._profile.manager or self._profile.client else ()
        tried: set[str] = set()
        for tier in (*in_use, *others):
            try:
                model = await self._provider.models.of(tier)
            except ProviderError:
                return  # the finding on its connection says why
            if model.id not in tried:
                tried.add(model.id)
                async for finding in self._of_model(tier, model, _TRIALS if tier in in_use else [_ANSWER]):
                    yield finding
        if spendings := [spending for outcome in self._outcomes for spending in outcome.trail.spendings]:
            yield _spent(self._profile.name, spendings)

    async def _of_model(self, tier: Tier, model: Model, trials: Collection[_Trial]) -> AsyncIterator[Finding]:
        subject, earlier = f"{self._profile.name}/{model.id}", Outcome()
        for trial in trials:
            is_possible = trial.needs <= model.capabilities and (not trial.bundle or self._caller.has(trial.bundle))
            if not is_possible or (trial.follows_up and earlier.error):
                continue
            began, pieces = time.monotonic(), list[str]()
            earlier = await self._run(trial, tier, [earlier.turn] * trial.follows_up, pieces.append)
            verdict, text = _judged(trial, earlier, pieces, time.monotonic() - began, self._profile.name)
            yield Finding(verdict, f"{subject}, {trial.subject}", text)
            if trial is _ANSWER and earlier.error:
                return
        if refused := _refused(model, await self._provider.models.of(tier)):
            yield Finding("warning", subject, f"the provider refused {refused}, so aigen does without")

    async def _run(self, trial: _Trial, tier: Tier, history: list[Turn], on_text: Callable[[str], None]) -> Outcome:
        options = TurnOptions(tier, toolbox=self._parts.catalog.toolbox(self._caller) if trial.bundle else None)
        if trial.typed:
            options = replace(options, system='Answer in JSON, as {"legs": 2}.', schema=wording.schema(_FIELDS))
        listener = on_text if trial.follows_up else None
        question = Question("aigen check", trial.prompt, system_clock(), history=history, on_text=listener)
        self._outcomes.append(await self._parts.engine.run(self._provider, options, question))
        return self._outcomes[-1]


def _spent(profile: str, spendings: Collection[Spending]) -> Finding:
    tokens = sum(spending.usage.input + spending.usage.output for spending in spendings)
    cached = sum(spending.usage.cache_read for spending in spendings)
    text = f"{len(spendings)} requests took {tokens} tokens, {cached} of them from the provider's cache"
    if cost := sum(spending.cost or 0 for spending in spendings):
        text += f", for about ${cost:.2f}" if cost >= 0.01 else ", for under $0.01"
    if any(spending.is_estimate for spending in spendings):
        return Finding("warning", profile, f"{text}; not all were counted, so budgets will estimate")
    return Finding("ok", profile, text)


def _judged(trial: _Trial, outcome: Outcome, pieces: list[str], seconds: float, profile: str) -> tuple[str, str]:
    """A refused request is a fault. A wrong answer may only be a weak model."""
    if outcome.error:
        return "failed", outcome.error
    doubts = list(outcome.warnings)
    if trial.bundle and not outcome.tools_run:
        doubts.append("the model called no tool")
    if trial.follows_up and not any(pieces):
        doubts.append("nothing was streamed")
    if not re.search(trial.expected, outcome.answer, re.IGNORECASE):
        doubts.append(f"{json.dumps(trial.prompt)} got the wrong answer {excerpt(outcome.answer)}")
        if outcome.tools_run:
            doubts.append(f"the model called {', '.join(dict.fromkeys(outcome.tools_run))}")
    if trial.bundle and seconds > _SLOW_SECONDS:
        doubts.append(f"it took {seconds:.0f} s, which fewer bundles in {profile}.tools would shorten")
    return ("warning", "; ".join(doubts)) if doubts else ("ok", f"right, in {seconds:.1f} s")


def _refused(expected: Model, found: Model) -> str:
    features = [name for name in get_args(Feature) if getattr(expected, name) and not getattr(found, name)]
    return " and ".join([*features, *sorted(expected.capabilities - found.capabilities)]).replace("_", " ")


def _write_samples(folder: Path) -> None:
    for name, colour in _CIRCLES.items():
        picture = Image.new("RGB", (320, 240), "white")
        ImageDraw.Draw(picture).circle((160, 120), 90, colour)
        picture.save(folder / name)
    with wave.open(str(folder / "d.wav"), "wb") as sound:
        sound.setparams((1, 2, 16_000, 0, "NONE", ""))
        sound.writeframes(bytes(32_000))
