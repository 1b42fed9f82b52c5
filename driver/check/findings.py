"""Runs every trial that the configuration calls for."""

from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import AsyncExitStack

from driver.check.audit import audit_findings
from driver.check.budgets import budget_findings
from driver.check.building import building_trials
from driver.check.files import catalog_findings, configuration_findings, rule_findings
from driver.check.finding import Finding, Trial
from driver.check.history import history_findings
from driver.check.pictures import local_only_findings, picture_findings
from driver.check.providers import try_provider, uses_of
from driver.check.skills import skill_findings
from driver.check.tasks import task_findings
from driver.check.watches import watch_findings
from driver.check.web import web_findings
from driver.config.load import Config
from driver.engine.provider import Provider
from driver.tasks import Tasks


async def findings(config: Config, *, live: bool = False) -> AsyncIterator[Finding]:
    """In the order in which they are shown, and with secrets masked."""
    sources: list[Callable[[Config], AsyncIterator[Finding] | Iterator[Finding]]] = [
        configuration_findings,
        _connection_findings,
        local_only_findings,
        web_findings,
        picture_findings,
        watch_findings,
        catalog_findings,
        history_findings,
        audit_findings,
        skill_findings,
        rule_findings,
    ]
    if live:
        from driver.check.live_hsyco import live_hsyco_findings
        from driver.check.live_models import live_model_findings

        sources += live_model_findings, live_hsyco_findings
    for source in sources:
        async for finding in _each(source(config)):
            yield finding._replace(text=config.secrets.mask(finding.text))


async def _connection_findings(config: Config) -> AsyncIterator[Finding]:
    """All are tried at once, and reported in the configuration's order."""
    async with AsyncExitStack() as stack:
        # First, since importing an SDK would hold up a camera's timing.
        uses = uses_of(config)
        providers = [Provider(config.profiles[use.profile]) for use in uses]
        for provider in providers:
            stack.push_async_callback(provider.close)
        trials: list[Trial] = []
        if config.cameras:
            from driver.check.cameras import camera_trials

            trials = await camera_trials(config, stack)
        trials[:0] = (try_provider(provider, use, config) for provider, use in zip(providers, uses, strict=True))
        running = await stack.enter_async_context(Tasks())
        for task in [running.start(trial, "a trial") for trial in (*trials, *building_trials(config))]:
            yield await task
        for finding in await budget_findings(config, providers):
            yield finding
        async for finding in task_findings(config, providers):
            yield finding


async def _each(found: AsyncIterator[Finding] | Iterator[Finding]) -> AsyncIterator[Finding]:
    if isinstance(found, Iterator):
        for finding in found:
            yield finding
    else:
        async for finding in found:
            yield finding
