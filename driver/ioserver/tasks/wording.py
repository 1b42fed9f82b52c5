"""What a model is told about a task's answer: in words, and as a schema."""

import json
from collections.abc import Sequence
from pathlib import PurePath

from driver.config.task_fields import Boolean, Choice, Kind, Number, TaskField, Words
from driver.config.tasks import TaskSettings
from providers.messages import Json


def instruction(task: TaskSettings) -> str:
    """Some providers hold a model to the schema without showing it, and some take none."""
    lines = ["Answer with one JSON object that has these keys:"]
    for field in task.fields:
        lines.append(f'"{field.name}": {expected(field.kind)}. {field.description}'.rstrip())
    lines.append("Give null for a value that you cannot tell. Do not guess.")
    if task.references:
        lines.append("These attached pictures are only references to compare with, and do not show the present:")
        lines += (f"{PurePath(each.path).name}: {each.description or each.label}" for each in task.references)
    return "\n".join(lines)


def expected(kind: Kind) -> str:
    match kind:
        case Boolean():
            return "true or false"
        case Choice(options):
            return "one of " + ", ".join(json.dumps(option, ensure_ascii=False) for option in options)
        case Words(longest):
            return f"text of at most {longest} characters"
        case Number(whole, low, high, unit):
            bounds = [
                f"{word} {bound:f}" for word, bound in (("at least", low), ("at most", high)) if bound is not None
            ]
            return ", ".join([("a whole number" if whole else "a number") + (unit and f" in {unit}"), *bounds])


def schema(fields: Sequence[TaskField]) -> Json:
    """It keeps to what all five APIs take.

    Ranges and lengths are left out on purpose too. A provider that enforced them would bend a reading that is out of
    range into one that is not, and end a text in mid-word, and neither could be noticed.
    """
    return {
        "type": "object",
        "properties": {field.name: {"anyOf": [_type(field.kind), {"type": "null"}]} for field in fields},
        "required": [field.name for field in fields],
        "additionalProperties": False,
    }


def _type(kind: Kind) -> Json:
    match kind:
        case Boolean():
            return {"type": "boolean"}
        case Choice(options):
            return {"type": "string", "enum": list(options)}
        case Words():
            return {"type": "string"}
        case Number(whole):
            return {"type": "integer" if whole else "number"}
