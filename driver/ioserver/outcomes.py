"""What a session's state becomes at a turn's end and after a restart, and how it reads as datapoints."""

from dataclasses import replace
from datetime import UTC, datetime

from driver.config.settings import IOServerSettings
from driver.engine.history import trimmed
from driver.engine.turn import Outcome
from providers.messages import Turn
from state.conversation import Conversation, SessionState

_MAX_WARNING = 1_000


def after_turn(
    before: Conversation, outcome: Outcome, writes: str, settings: IOServerSettings, now: datetime
) -> Conversation:
    state = replace(
        before.state,
        last_active=now,
        status="error" if outcome.error else "idle",
        error=outcome.error,
        warning="; ".join(outcome.warnings)[:_MAX_WARNING],
        writes=writes,
        writes_so_far="",
        input_tokens=outcome.usage.input,
        output_tokens=outcome.usage.output,
        total_input_tokens=before.state.total_input_tokens + outcome.usage.input,
        total_output_tokens=before.state.total_output_tokens + outcome.usage.output,
    )
    if outcome.error:
        return Conversation(state, before.turns)
    state = replace(state, response=outcome.answer, truncated=outcome.truncated, answers=state.answers + 1)
    return Conversation(state, _kept((*before.turns, outcome.turn), settings))


def after_restart(saved: Conversation, settings: IOServerSettings) -> Conversation:
    state, losses = saved.state, []
    if state.status == "thinking":
        losses.append("the driver stopped during the last message, which was not sent again")
        state = replace(state, writes=state.writes_so_far, writes_so_far="")
    if state.waiting:
        losses.append(lost_in_restart(state.waiting))
    if losses:
        state = replace(state, status="error", error="; ".join(losses), waiting=0)
    return Conversation(state, _kept(saved.turns, settings))


def lost_in_restart(waiting: int) -> str:
    return f"the restart dropped {waiting} waiting message{'s' if waiting > 1 else ''}"


def readings(name: str, state: SessionState, expires: str, others: dict[str, str]) -> dict[str, str]:
    """In the order in which a turn's end is announced. `others` are not part of the saved state."""
    return {
        f"{name}.started": f"{state.started.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}",
        f"{name}.expires": expires,
        **others,
        f"{name}.tokens.input": str(state.input_tokens),
        f"{name}.tokens.output": str(state.output_tokens),
        f"{name}.tokens.input.total": str(state.total_input_tokens),
        f"{name}.tokens.output.total": str(state.total_output_tokens),
        f"{name}.writes": state.writes,
        f"{name}.truncated": str(int(state.truncated)),
        f"{name}.warning": state.warning,
        f"{name}.error": state.error,
        f"{name}.response": state.response,
        f"{name}.turn": str(state.answers),
        f"{name}.status": state.status,
    }


def _kept(turns: tuple[Turn, ...], settings: IOServerSettings) -> tuple[Turn, ...]:
    return trimmed(turns, settings.max_history) if settings.history else ()
