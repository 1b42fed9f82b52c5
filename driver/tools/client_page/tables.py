"""The tools for a table as the user has arranged it, and for the cache of rows behind it."""

from collections.abc import Iterator
from functools import partial
from typing import Literal, Self

from pydantic import Field, model_validator

from driver.tools.client_page.asking import MOST_ROWS, Count, OnPage, Pages, Quoter, Told
from driver.tools.policy import Caller
from driver.tools.presenter import Presenter
from driver.tools.tool import tool
from driver.tools.wording import counted

_MOST_COLUMNS = 100
_CELL, _CELL_OF_ONE_ROW = 300, 2_000
_ROWS = {"filtered": "pass the filter", "viewport": "are in sight", "unfiltered": "are loaded, filtered out or not"}


class TableData(OnPage):
    handle: str | None = Field(None, max_length=200, description="Needed only if the page has several tables")
    rows: Literal["filtered", "viewport", "unfiltered"] = "filtered"
    order: Literal["current", "source"] = "current"
    values: Literal["displayed", "raw"] = "displayed"
    hidden_columns: bool = False
    selected_only: bool = False


class DatasourceData(OnPage):
    name: str | None = Field(None, max_length=200, description="Needed only if the page has several")


class Row(Told):
    cells: list[str | int | float | None] = Field(max_length=_MOST_COLUMNS)
    selected: bool = False


class Rows(Told):
    problem: str
    columns: list[str] = Field(max_length=_MOST_COLUMNS)
    count: Count
    rows: list[Row] = Field(max_length=MOST_ROWS)

    @model_validator(mode="after")
    def _aligned(self) -> Self:
        if any(len(row.cells) != len(self.columns) for row in self.rows):
            raise ValueError("a row does not align with the columns")
        return self


class Cache(Rows):
    name: str
    total: Count


class Sort(Told):
    label: str
    descending: bool


class Status(Told):
    datasource: str
    total: Count
    loaded: Count
    filter: str
    filtered: Count
    sort: Sort | None
    selected: Count
    viewport: tuple[Count, Count]
    hidden: list[str] = Field(max_length=_MOST_COLUMNS)

    def lines(self, quote: Quoter) -> Iterator[str]:
        yield f"Datasource {quote(self.datasource)}: {_loaded(self.loaded, self.total)}."
        filtered = f"Filter {quote(self.filter)}: {self.filtered} left." if self.filter else "No filter."
        order = "descending" if self.sort and self.sort.descending else "ascending"
        sort = f"Sorted by {quote(self.sort.label)}, {order}." if self.sort else "Not sorted."
        first, end = self.viewport
        sight = f" In sight: rows {first + 1} to {end}." * (end > first)
        yield f"{filtered} {sort} Selected: {self.selected}.{sight}"
        if self.hidden:
            yield f"Hidden columns: {quote(self.hidden)}"


class Table(Rows):
    handle: str = Field(pattern=r"^[\w.-]{1,100}$")
    label: str
    status: Status


class TableTools:
    def __init__(self, pages: Pages, show: Presenter) -> None:
        self._pages, self._show = pages, show

    @tool
    async def client_get_table_data(self, given: TableData, caller: Caller) -> str:
        """A table on the user's page: its status and rows. By default they are as the user sees them: filtered,
        in the current order, with the visible columns and displayed values."""
        return await self._pages.ask("table", given, caller, Table, partial(self._table, given))

    @tool
    async def client_get_datasource_data(self, given: DatasourceData, caller: Caller) -> str:
        """The raw rows and columns of a datasource that the user's page has loaded, whatever its table shows."""
        return await self._pages.ask("datasource", given, caller, Cache, partial(self._cache, given))

    def _table(self, given: TableData, told: Table, quote: Quoter) -> str:
        lines = [told.handle + f" {quote(told.label)}" * bool(told.label), *told.status.lines(quote)]
        if given.selected_only and (others := told.status.selected - told.count) > 0:
            lines.append(f"Not among these: {counted(others, 'selected row')}, which rows=unfiltered gives.")
        which = f"{'Selected rows' if given.selected_only else 'Rows'} that {_ROWS[given.rows]}"
        lines.append(f"{which}: {told.count}. In {given.order} order, with {given.values} values:")
        return self._paged(lines, given, told, quote)

    def _cache(self, given: DatasourceData, told: Cache, quote: Quoter) -> str:
        lines = [
            f"The page's cache of the datasource {quote(told.name)}: {_loaded(told.count, told.total)}.",
            "Raw values in source order. No table's filter, sort or choice of columns applies:",
        ]
        return self._paged(lines, given, told, quote)

    def _paged(self, lines: list[str], given: OnPage, told: Rows, quote: Quoter) -> str:
        if told.problem:
            lines.insert(1, f"The rows may be out of date: {quote(told.problem)}")
        length = _CELL_OF_ONE_ROW if len(told.rows) == 1 else _CELL
        rows = (quote(row.cells, length) + " selected" * row.selected for row in told.rows)
        return self._show.page("\n".join([*lines, f"Columns: {quote(told.columns)}"]), rows, told.count, given)


def _loaded(loaded: int, total: int) -> str:
    return counted(loaded, "row") if loaded >= total else f"only the first {loaded} of its {total} rows are loaded"
