import re


def table(columns, rows):
    lines = ["| " + " | ".join(cell.replace("|", r"\|") for cell in row) + " |" for row in [columns, *rows]]
    return [lines[0], "|---" * len(columns) + "|", *lines[1:], ""]


def prose(text):
    """Text for a terminal or a model, in which only backticks are markup."""
    return re.sub(r"`[^`]*`|([*<\\])", lambda found: "\\" * bool(found[1]) + found[0], " ".join(text.split()))


def choices(words):
    return ", ".join(f"`{word}`" for word in words)
