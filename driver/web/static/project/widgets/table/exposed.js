// What a table tells the Client Page tools.

export function statusOf(view, grid) {
  const { data, filter, sort, sortColumn, shown, selected } = view;
  return {
    datasource: data.name,
    total: data.total,
    loaded: data.rows.length,
    filter: filter.trim(),
    filtered: shown.length,
    sort: sortColumn ? { label: sortColumn.label, descending: sort.descending } : null,
    selected: selected.size,
    viewport: grid.viewport,
    hidden: view.columns.filter((column) => !view.isVisible(column)).map(({ label }) => label),
  };
}

/** The options are those of hsyco_client_get_table_data. */
export function tableData(view, grid, { rows, order, hidden_columns, values, selected_only, offset, limit }) {
  let chosen = { filtered: view.shown, viewport: view.shown.slice(...grid.viewport), unfiltered: view.ordered }[rows];
  if (selected_only) chosen = chosen.filter((row) => view.selected.has(row));
  if (order === "source") chosen = chosen.toSorted((a, b) => a - b);
  const columns = hidden_columns ? view.columns : view.visibleColumns;
  const cell = (column, row) => (values === "raw" ? column.raw(row) : column.text(row));
  return {
    status: statusOf(view, grid),
    columns: columns.map(({ name, label }) => (values === "raw" ? name : label)),
    count: chosen.length,
    rows: chosen
      .slice(offset, offset + limit)
      .map((row) => ({ cells: columns.map((column) => cell(column, row)), selected: view.selected.has(row) })),
  };
}

export const cacheData = ({ name, columns, rows, total }, { offset, limit }) => ({
  name,
  total,
  columns,
  count: rows.length,
  rows: rows.slice(offset, offset + limit).map((cells) => ({ cells })),
});
