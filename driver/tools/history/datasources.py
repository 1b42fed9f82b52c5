"""The tool for the installer's own tables."""

from collections.abc import Iterator
from typing import Annotated

from pydantic import BeforeValidator, Field

from datapoints.refusal import excerpt
from driver.config.history import DatasourceSettings
from driver.config.load import Config
from driver.tools.history.sql import Statement, Term
from driver.tools.history.tables import Opened, opened
from driver.tools.policy import Caller
from driver.tools.presenter import Presenter
from driver.tools.threads import IsLate, until_deadline
from driver.tools.tool import Paged, ToolError, tool
from driver.tools.wording import LONGEST_PAGE, counted

_NOT_HSYCOS = "HSYCO's own datasources are not exposed by its public API."

Names = Annotated[
    str | None,
    Field(max_length=2_000),
    BeforeValidator(lambda given: ", ".join(map(str, given)) if isinstance(given, list) else given),
]


class DatasourceQuery(Paged):
    name: str | None = None
    where: str | None = Field(None, max_length=2_000, description="room = Kitchen and kwh > 2")
    columns: Names = None
    aggregate: Names = Field(None, description="count, or sum, avg, min, max(column)")
    group_by: Names = None
    sort: Names = Field(None, description="kwh desc")


class DatasourceTools:
    def __init__(self, config: Config, show: Presenter) -> None:
        self._config, self._show = config, show
        self._sources = {source.name: source for source in config.datasources}

    @tool
    async def datasource_query(self, query: DatasourceQuery, caller: Caller) -> str:
        """Filters, sorts and totals the installer's data tables. Without a name, lists them."""
        if not self._sources:
            raise ToolError(f"no datasource is set up in aigen.ini. {_NOT_HSYCOS}", "there are no datasources")
        if query.name is None and not query.model_fields_set - set(Paged.model_fields):
            return await until_deadline(self._config, lambda is_late: self._listing(query, caller, is_late))
        name = query.name or (min(self._sources) if len(self._sources) == 1 else "")
        if not (source := self._sources.get(name.strip().lower())):
            problem = f"there is no datasource {excerpt(name)}" if name else "name is missing"
            raise ToolError(f"{problem}; there are: {', '.join(self._sources)}. {_NOT_HSYCOS}")
        return await until_deadline(self._config, lambda is_late: self._answer(source, query, is_late))

    def _listing(self, paging: Paged, caller: Caller, is_late: IsLate) -> str:
        heading = f"{counted(len(self._sources), 'datasource')}; call again with a name. {_NOT_HSYCOS}"
        rows = (self._listed(source, caller, is_late) for source in list(self._sources.values())[paging.offset :])
        return self._show.page(f"{heading}\nname | description | columns", rows, len(self._sources), paging)

    def _listed(self, source: DatasourceSettings, caller: Caller, is_late: IsLate) -> str:
        try:
            with opened(source, self._config, is_late, only_columns=True) as table:
                columns = ", ".join(table.columns)
        except ToolError as error:
            columns = error.plain if caller.is_occupant else str(error)
        return f"{source.name} | {self._show.cell(source.description or '-')} | {self._show.cell(columns, 1_000)}"

    def _answer(self, source: DatasourceSettings, query: DatasourceQuery, is_late: IsLate) -> str:
        with opened(source, self._config, is_late) as table:
            statement = Statement(table.columns)
            chosen = f"FROM {table.table} WHERE {statement.condition(query.where)}"
            groups = statement.groups(query.group_by)
            figures = statement.aggregates(query.aggregate or "count" * bool(groups), query.columns)
            first, notes = self._totals(table, statement, figures, chosen, query)
            heading = "\n".join([f"{source.name}: {first}", *notes, *self._not_dates(table, statement), *table.notes])
            if figures and not groups:
                return heading
            terms = groups + figures or statement.columns(query.columns)
            if groups:
                chosen += f" GROUP BY {', '.join(f'{group.sql} COLLATE NOCASE' for group in groups)}"
            select = f"SELECT {', '.join(term.sql for term in terms)} {chosen}"
            (total,) = table.database.execute(f"SELECT count(*) FROM ({select})", statement.values).fetchone()
            if order := statement.order(query.sort, groups + figures):
                select += f" ORDER BY {', '.join(order)}"
            page = {"limit": min(query.limit, LONGEST_PAGE), "offset": min(query.offset, total)}
            rows = table.database.execute(f"{select} LIMIT :limit OFFSET :offset", statement.values | page)
            heading += f"\n{counted(total, 'group')}:" * bool(groups)
            heading += "\n" + " | ".join(self._show.cell(term.title) for term in terms)
            return self._show.page(heading, (" | ".join(map(self._cell, row)) for row in rows), total, query)

    def _totals(
        self, table: Opened, statement: Statement, figures: list[Term], chosen: str, query: DatasourceQuery
    ) -> tuple[str, list[str]]:
        sql = ", ".join(["count(*)", *(f"{figure.sql}, {figure.skipped}" for figure in figures)])
        count, *cells = table.database.execute(f"SELECT {sql} {chosen}", statement.values).fetchone()
        results = list(zip((self._show.cell(figure.title) for figure in figures), cells[::2], cells[1::2], strict=True))
        totals = "".join(f"{title} = {self._cell(value)}; " for title, value, _ in results if title != "count")
        notes = [f"{title} leaves out {counted(n, 'cell')} without a number." for title, _, n in results if n]
        return f"{totals}{counted(count, 'matching row' if query.where else 'row')}.", notes

    def _not_dates(self, table: Opened, statement: Statement) -> Iterator[str]:
        for column in sorted(statement.dated):
            odd = f"{column} != '' AND {column} NOT GLOB '[12][0-9][0-9][0-9]-[01][0-9]*'"
            for (cell,) in table.database.execute(f"SELECT {column} FROM {table.table} WHERE {odd} LIMIT 1"):
                yield f"This may be wrong: {column} has {self._cell(cell)}, which is not a date like 2027-01-31."

    def _cell(self, value: object) -> str:
        if isinstance(value, bytes):
            return f"({len(value)} bytes)"
        if isinstance(value, float):
            return f"{value:.0f}" if value.is_integer() and abs(value) < 1e15 else f"{value:.12g}"
        return "-" if value is None else self._show.cell(str(value))
