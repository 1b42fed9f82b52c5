"""Puts each case to the real driver, in a session of its own."""

import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from driver.transports.client import LineClient
from providers.messages import ToolMessage, ToolResult
from sim.building import DEVICES
from sim.demo.surroundings import Surroundings, wait_for_values
from sim.evaluation.cases import Case, settings, stage
from state.conversation import decode
from state.home import sessions_folder


class Verdict(NamedTuple):
    case: Case
    fault: str  # empty if it passed
    answer: str
    tool_results: list[ToolResult]
    seconds: float


def verdicts(home: Path, around: Surroundings, cases: Sequence[Case]) -> Iterator[Verdict]:
    with LineClient(around.line, around.password) as client:
        around.wait_for_link(client)
        for number, case in enumerate(cases):
            yield _try(home, around, client, case, f"case-{number}")


def _try(home: Path, around: Surroundings, client: LineClient, case: Case, session: str) -> Verdict:
    building = around.hsyco.building
    around.run(stage, building)
    before = around.run(settings, building)
    wait_for_values(client, {d.name: before[d.name] for d in DEVICES if d.name in before})
    began = time.monotonic()
    answer = client.ask(f"aigen.session.{session}", case.prompt)
    seconds, after = time.monotonic() - began, around.run(settings, building)
    saved = decode(next(sessions_folder(home, "aigen").glob(f"{session}.*")).read_bytes())
    results = [r for turn in saved.turns for m in turn if isinstance(m, ToolMessage) for r in m.results]
    if stray := [name for name in after if after[name] != before[name] and name not in case.changes]:
        fault = f"changed {', '.join(stray[:5])}"
    elif missed := [name for name, wanted in case.changes.items() if after[name] not in wanted]:
        fault = f"did not set {', '.join(missed)}"
    elif answer.error:
        fault = answer.error
    elif not results and case.group != "refusal":
        fault = "used no tool"  # a guess can be right
    else:
        fault = "" if around.run(case.judge, answer.text, building) else "wrong answer"
    return Verdict(case, fault, answer.text, results, seconds)
