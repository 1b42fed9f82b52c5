"""A path with strftime fields: which files are recordings, and what their names say of the time."""

import re
from collections.abc import Mapping
from datetime import datetime, timedelta, tzinfo
from functools import lru_cache
from pathlib import Path, PurePath

STILLS = (".jpg", ".jpeg")
VIDEOS = (".mp4", ".m4v", ".mov", ".mkv", ".ts")
ANY_DEPTH = "**"

_FIELDS = {
    **dict.fromkeys("ymdHM", r"\d\d"),
    "S": r"[0-5]\d",
    "Y": r"\d{4}",
    "f": r"\d{1,6}",
    "s": r"\d{9,10}",
    "z": r"Z|[+-]\d\d:?\d\d",
}
_UNITS = "YmdHMS"
_LONGEST = (366 * 86_400, 31 * 86_400, 86_400, 3_600, 60, 1)

Fields = Mapping[str, str]


class NamePattern:
    def __init__(self, text: str) -> None:
        self.fields: list[str] = []
        stretches = [""]  # between the stars
        for piece in re.split(r"(%.?|\*+)", text):
            if piece.startswith("*"):
                stretches.append(".*?")
            elif not piece.startswith("%") or piece == "%%":
                stretches[-1] += re.escape(piece.replace("%%", "%"))
            elif piece[1:] in _FIELDS:
                stretches[-1] += f"({_FIELDS[piece[1]]})"
                self.fields.append(piece[1])
            else:
                raise ValueError(f"{piece} is not one of the fields {' '.join(f'%{name}' for name in _FIELDS)}")
        # A stretch stays at its first place. Trying the others too would multiply the time with each star.
        expression = "".join(f"(?>{stretch})" for stretch in stretches[:-1]) + stretches[-1]
        self._match = re.compile(expression, re.ASCII).fullmatch

    def match(self, name: str) -> dict[str, str] | None:
        match = None if name.startswith(".") else self._match(name)
        return match and dict(zip(self.fields, match.groups(), strict=True))


class PathPattern:
    """Text with no field or * names a folder, and means every recording in it, at any depth."""

    def __init__(self, text: str, zone: tzinfo) -> None:
        parts = PurePath(text).parts
        fixed = next((n for n, part in enumerate(parts) if "*" in part or "%" in part.replace("%%", "")), None)
        if fixed is None:
            is_file = text.lower().endswith(STILLS + VIDEOS)
            parts, fixed = (parts, len(parts) - 1) if is_file else ((*parts, ANY_DEPTH, "*"), len(parts))
        *folders, file = parts[fixed:]
        self.any_depth = folders[-1:] == [ANY_DEPTH]
        if ANY_DEPTH in folders[:-1]:
            raise ValueError(f"{ANY_DEPTH} can only be the last folder")
        self.root = Path(*(part.replace("%%", "%") for part in parts[:fixed]))
        self.folders = [NamePattern(folder) for folder in folders[: len(folders) - self.any_depth]]
        self.file = NamePattern(file)
        self._zone = zone
        named = {field.replace("y", "Y") for part in (*self.folders, self.file) for field in part.fields}
        self.has_dated_folders = any({"Y", "y"} & set(folder.fields) for folder in self.folders)
        self.names_give_time = "s" in named or named >= set("YmdHM")

    def starts(self, fields: Fields) -> tuple[float, float] | None:
        """The earliest and latest reading of the leading date and time fields. They differ when the clocks go back."""
        fraction = float("0." + fields["f"]) if "f" in fields else 0
        if "s" in fields:
            return (int(fields["s"]) + fraction,) * 2
        if not (numbers := _leading_numbers(fields)):
            return None
        year, month, day, hour, minute, second = *numbers, *(0, 1, 1, 0, 0, 0)[len(numbers) :]
        first, last = _readings(year, month, day, hour, minute, fields.get("z") or self._zone)
        return first + second + fraction, last + second + fraction

    def period(self, fields: Fields) -> tuple[float, float] | None:
        """Wide enough for all that a folder so named can hold, on the days when the clocks change too."""
        if "s" in fields or not (starts := self.starts(fields)):
            return None
        length = _LONGEST[len(_leading_numbers(fields)) - 1]
        zone_unknown = "z" not in fields and any("z" in part.fields for part in (*self.folders, self.file))
        margin = timedelta(days=1).total_seconds() if zone_unknown else 0
        return starts[0] - margin, starts[1] + length + margin + (3_600 if length > 3_600 else 0)

    def covers(self, path: Path) -> bool:
        """Whether the file may be one of these recordings."""
        root = next((root for root in (self.root, self.root.resolve()) if path.is_relative_to(root)), None)
        if root is None or path.suffix.lower() not in STILLS + VIDEOS:
            return False
        folders = path.relative_to(root).parts[:-1]
        return (
            (len(folders) == len(self.folders) or (self.any_depth and len(folders) > len(self.folders)))
            and all(pattern.match(name) is not None for pattern, name in zip(self.folders, folders, strict=False))
            and self.file.match(path.name) is not None
        )


def escaped(path: Path | str) -> str:
    return str(path).replace("%", "%%")


def recorder_pattern(folder: Path, camera: str, suffix: str = "*") -> str:
    """The mark in the name tells the recorder's own files from all others."""
    return f"{escaped(folder)}/%Y-%m-%d/%H/%M-%S-%f_{camera.lower()}@aigen.{suffix}"


def _leading_numbers(fields: Fields) -> list[int]:
    if "y" in fields:
        fields = {"Y": "20" + fields["y"], **fields}
    numbers = []
    for unit in _UNITS:
        if unit not in fields:
            break
        numbers.append(int(fields[unit]))
    return numbers


@lru_cache(maxsize=1024)
def _readings(year: int, month: int, day: int, hour: int, minute: int, zone: tzinfo | str) -> tuple[float, float]:
    offset = datetime.strptime(zone, "%z").tzinfo if isinstance(zone, str) else zone
    local = datetime(year, month, day, hour, minute, tzinfo=offset)
    return local.timestamp(), max(local.timestamp(), local.replace(fold=1).timestamp())
