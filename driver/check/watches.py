"""Tells how often each watch will ask its model."""

from collections.abc import Iterator

from driver.check.finding import Finding
from driver.config.load import Config
from driver.config.watches import WatchSettings
from driver.ioserver.watches.scene import skippable

_DAY = 86_400


def watch_findings(config: Config) -> Iterator[Finding]:
    for server in config.ioservers:
        for task in server.tasks:
            if watch := task.watch:
                subject, skipped = f"watch of {server.name}.task.{task.name}", skippable(task)
                yield Finding("ok", subject, "; ".join(_calls(watch, skipped)))
                if watch.skip and not skipped:
                    yield Finding("warning", subject, "watch.skip has no effect, since the prompt names no camera")
                if watch.every and watch.cooldown_seconds > watch.every:
                    yield Finding("warning", subject, "watch.cooldown is longer than watch.every, and holds it back")


def _calls(watch: WatchSettings, skipped: frozenset[str]) -> Iterator[str]:
    if watch.every:
        most = _DAY / max(watch.every, watch.cooldown_seconds)
        yield f"watch.every runs it up to {_count(most)} times a day" + (
            f", and about {_count(min(most, _DAY / watch.gap))} if the scene is still" if "every" in skipped else ""
        )
    if watch.at:
        yield f"it runs at {', '.join(f'{time:%H:%M}' for time in watch.at)}"
    if watch.on:
        yield f"it runs when {' or '.join(condition.pattern.text for condition in watch.on)} changes"


def _count(number: float) -> str:
    return f"{number:.0f}" if number >= 10 else f"{number:.2g}"
