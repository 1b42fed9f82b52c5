"""Runs every trial that the configuration calls for."""

import asyncio
import os
from collections.abc import AsyncIterator, Awaitable
from contextlib import AsyncExitStack

from driver.check.audit import audit_findings
from driver.check.budgets import budget_findings
from driver.check.building import building_trials
from driver.check.fallback import local_only_findings
from driver.check.finding import Finding
from driver.check.history import history_findings
from driver.check.pictures import picture_findings
from driver.check.skills import skill_findings
from driver.check.tasks import task_findings
from driver.check.watches import watch_findings
from driver.check.web import web_findings
from driver.clock import system_clock
from driver.config.fallback import fallbacks
from driver.config.load import Config
from driver.engine.advice import explain
from driver.engine.provider import Provider
from driver.rules.files import rule_problems
from driver.site.directory import Directory
from providers.errors import ProviderError
from providers.models import Tier
from resolvers.errors import Unavailable

_MOST_PROBLEMS = 50


async def findings(config: Config, *, live: bool = False) -> AsyncIterator[Finding]:
    for source in _free_findings, *([_live_findings] if live else []):
        async for finding in source(config):
            yield finding._replace(text=config.secrets.mask(finding.text))


async def _live_findings(config: Config) -> AsyncIterator[Finding]:
    from driver.check.live_hsyco import live_hsyco_findings
    from driver.check.live_models import live_model_findings

    uses = [(name, tier) for _, name, tier in _provider_users(config)]
    uses += ((server.profile, task.model) for server in config.ioservers for task in server.tasks if task.model)
    tiers = {name: [tier for each, tier in uses if each == name] for name, _ in uses}
    async for finding in live_model_findings(config, tiers):
        yield finding
    async for finding in live_hsyco_findings(config):
        yield finding


async def _free_findings(config: Config) -> AsyncIterator[Finding]:
    """Everything is tried at once, and reported in the configuration's order."""
    yield Finding("ok", "configuration", f"{config.home / 'config'}, time zone {config.zone}")
    for warning in config.warnings:
        yield Finding("warning", "configuration", warning)
    for folder in (config.root / root for root in config.site.attach_roots):
        if not await asyncio.to_thread(os.path.isdir, folder):
            yield Finding("warning", "attach.roots", f"there is no folder {folder}")
    async with AsyncExitStack() as stack:
        # First, since importing an SDK would hold up a camera's timing.
        users = _provider_users(config)
        providers = [Provider(config.profiles[name]) for _, name, _ in users]
        for provider in providers:
            stack.push_async_callback(provider.close)
        trials = await _camera_trials(config, stack) if config.cameras else []
        trials[:0] = (_try_provider(p, who, tier, config) for p, (who, _, tier) in zip(providers, users, strict=True))
        trials += building_trials(config)
        for task in [asyncio.ensure_future(trial) for trial in trials]:
            yield await task
        for finding in await budget_findings(config, providers):
            yield finding
        async for finding in task_findings(config, providers):
            yield finding
    for finding in local_only_findings(config):
        yield finding
    async for finding in web_findings(config):
        yield finding
    for finding in picture_findings(config):
        yield finding
    for finding in watch_findings(config):
        yield finding
    devices = await Directory(config).current()
    for problem in devices.problems[:_MOST_PROBLEMS]:
        yield Finding("failed", "catalog", problem)
    if devices.listed:
        yield Finding("ok", "catalog", f"devices listed: {len(devices.listed)}")
    async for finding in history_findings(config):
        yield finding
    async for finding in audit_findings(config):
        yield finding
    async for finding in skill_findings(config):
        yield finding
    if config.site.rules:
        count, problems = await rule_problems(config)
        for problem in problems:
            yield Finding("failed", "rules", problem)
        if count or not problems:
            yield Finding("ok", "rules", f"sound rules: {count}")


def _provider_users(config: Config) -> list[tuple[str, str, Tier]]:
    """Each with its profile and tier."""
    users: list[tuple[str, str, Tier]] = [(f"I/O server {s.name}", s.profile, s.model) for s in config.ioservers]
    for server in config.ioservers:
        chain = fallbacks(config.profiles[server.profile], config.profiles)
        users += ((f"I/O server {server.name}, fallback {p.name}", p.name, server.model) for p in chain if p.ioserver)
    tried = {name for _, name, tier in users if tier == "base"}
    for name, profile in config.profiles.items():
        if (profile.manager or profile.client) and name not in tried:
            users.append((f"the Assistant's profile {name}", name, "base"))
    return users


async def _try_provider(provider: Provider, subject: str, tier: Tier, config: Config) -> Finding:
    if provider.profile.lacks_key:
        return Finding("failed", subject, f"{provider.profile.name}.api_key is missing")
    try:
        model, warning = await provider.check(tier)
    except ProviderError as error:
        return Finding("failed", subject, explain(error, provider.profile, tier, config.secrets))
    takes = ", ".join(["text", *sorted(model.capabilities)])
    found = f"{provider.profile.provider} answers; model {model.id} takes {takes}"
    if config.cameras and "image" not in model.capabilities:
        warning = "; ".join(filter(None, [warning, "cam: prompts will fail with it"]))
    return Finding("warning", subject, f"{found}; {warning}") if warning else Finding("ok", subject, found)


async def _camera_trials(config: Config, stack: AsyncExitStack) -> list[Awaitable[Finding]]:
    from driver.site.camera_check import describe_archive, describe_live
    from driver.site.cameras import open_cameras

    trials: list[Awaitable[Finding]] = []
    for site_camera in await stack.enter_async_context(open_cameras(config, system_clock, recording=False)):
        camera, settings = site_camera.whole, site_camera.settings
        if camera.live:
            trials.append(
                _trial(f"camera {camera.name}", describe_live(camera, camera.live, on_demand=settings.on_demand))
            )
        if camera.archive:
            # The driver's own recorder has written nothing before its first run.
            verdict = "warning" if settings.record else "failed"
            description = describe_archive(camera, camera.archive, config.zone)
            trials.append(_trial(f"camera {camera.name}, recordings", description, verdict))
    return trials


async def _trial(subject: str, description: Awaitable[str], verdict_on_failure: str = "failed") -> Finding:
    try:
        return Finding("ok", subject, await description)
    except Unavailable as error:
        return Finding(verdict_on_failure, subject, str(error))
