"""The parts of a period that the timeline knows nothing of, or not everything."""

from collections.abc import Callable, Iterable, Iterator

from driver.tools.presenter import Presenter
from driver.tools.wording import duration
from state.history.format import SECOND, Span
from state.history.reader import Reader

_NOT_RUNNING = "the driver was not running"
_MOST_SHOWN = 3


class Gaps:
    def __init__(self, reader: Reader, unwritten: list[Span], start: int, stop: int) -> None:
        self._reader, self._start, self._stop = reader, start, stop
        self.beginning = reader.beginning() or min((span.start for span in unwritten), default=stop)
        spans = [*reader.spans(start, stop), *unwritten]
        ran = _joined(span for span in spans if not span.trouble)
        edges = [max(start, self.beginning), *(edge for span in ran for edge in span[:2]), stop]
        idle = [Span(a, b, _NOT_RUNNING) for a, b in zip(edges[::2], edges[1::2], strict=True) if b - a >= SECOND]
        troubles = {span.trouble for span in spans} - {""}
        others = [span for trouble in troubles for span in _joined(each for each in spans if each.trouble == trouble)]
        clipped = (span._replace(start=max(start, span.start), stop=min(stop, span.stop)) for span in idle + others)
        self._gaps = sorted(span for span in clipped if span.stop - span.start > (SECOND if span.root else 0))

    def blind(self, root: str) -> list[Span]:
        """When the values under this root were not known, in order."""
        before = Span(self._start, max(self._start, self.beginning))
        return _joined([before, *(gap for gap in self._gaps if gap.root in ("", root))])

    def notes(
        self, show: Presenter, concerns: Callable[[str], bool] = lambda root: True, *, plainly: bool = False
    ) -> Iterator[str]:
        def time(instant: int) -> str:
            return show.time(instant / SECOND)

        if self.beginning - self._start > SECOND:
            yield f"The records begin at {time(self.beginning)}; nothing earlier is known."
        gaps = [gap for gap in self._gaps if not gap.root or concerns(gap.root)]
        for gap in sorted(sorted(gaps, key=lambda gap: gap.start - gap.stop)[:_MOST_SHOWN]):
            trouble = "nothing was recorded" if plainly else gap.trouble
            yield f"Gap of {duration((gap.stop - gap.start) / SECOND)} from {time(gap.start)}: {trouble}."
        if len(gaps) > _MOST_SHOWN:
            yield f"Shorter gaps: {len(gaps) - _MOST_SHOWN}."
        yield from self.damage()

    def damage(self) -> Iterator[str]:
        parts = self._reader.within(self._start, self._stop)
        if days := sorted({str(part.day) for part in parts if part.is_set_aside or part in self._reader.unreadable}):
            yield f"Records of {', '.join(days)} (UTC) are missing: their file is damaged or cannot be read."


def _joined(spans: Iterable[Span]) -> list[Span]:
    joined: list[Span] = []
    for span in sorted(spans):
        if joined and span.start <= joined[-1].stop:
            joined[-1] = joined[-1]._replace(stop=max(span.stop, joined[-1].stop))
        else:
            joined.append(span)
    return joined
