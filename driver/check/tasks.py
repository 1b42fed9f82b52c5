"""What would leave a task's fields unknown, short of asking the model."""

import asyncio
from collections.abc import AsyncIterator

from driver.check.finding import Finding
from driver.config.guarding import guard_of
from driver.config.load import Config
from driver.config.settings import IOServerSettings
from driver.config.tasks import TaskSettings
from driver.engine.provider import Provider
from providers.errors import ProviderError
from resolvers.errors import Unavailable
from resolvers.tokens import CameraToken, FileToken


async def task_findings(config: Config, providers: list[Provider]) -> AsyncIterator[Finding]:
    by_profile = {provider.profile.name: provider for provider in providers}
    for server in config.ioservers:
        for task in server.tasks:
            subject = f"task {server.name}.task.{task.name}"
            unfit = await _model_problem(task, server, by_profile[server.profile])
            if unfit or (missing := await asyncio.to_thread(_file_problem, task, config)):
                yield Finding("failed" if unfit else "warning", subject, unfit or missing)
            else:
                names = ", ".join(field.name for field in task.fields)
                yield Finding("ok", subject, f"fields: {names}; tools: {len(task.tools) or 'none'}")


async def _model_problem(task: TaskSettings, server: IOServerSettings, provider: Provider) -> str:
    try:
        model, _ = await provider.models.check(task.model or server.model)
    except ProviderError:
        return ""  # its I/O server's finding says so
    has_pictures = task.references or any(isinstance(token, CameraToken) for token in task.tokens)
    if has_pictures and "image" not in model.capabilities:
        return f"model {model.id} takes no images"
    return f"model {model.id} takes no tools" if task.tools and "tools" not in model.capabilities else ""


def _file_problem(task: TaskSettings, config: Config) -> str:
    for name in (token.name for token in task.tokens if isinstance(token, FileToken)):
        try:
            guard_of(config).read(name, config.limits.file_mb, 1)
        except Unavailable as error:
            return f"file {name}: {error}; until that is mended, its fields read unknown"
    return ""
