// A table on a datasource, which follows the file's changes.

import { fill, h, stylesheet } from "../../lib/dom.js";
import { count, number } from "../../lib/format.js";
import { refill } from "../../lib/keyed.js";
import { whileSeen } from "../../lib/lifetimes.js";
import { announce, button, dialog, iconButton, loading, notice, searchBox } from "../../lib/ui.js";
import { newest } from "./table/cache.js";
import { cacheData, statusOf, tableData } from "./table/exposed.js";
import { Grid } from "./table/grid.js";
import { View } from "./table/view.js";

await stylesheet(import.meta.resolve("./table.css"));

const RENEWAL = 2000;
const TYPING = 700;

export default function table(host, context) {
  const view = new View();
  const grid = new Grid(view, context.signal, changed);
  const title = h("h2");
  const search = searchBox("Filter the rows", "Filter", filter);
  const chooser = iconButton("Choose the columns", "panel", { onclick: () => choose(view, context.signal, redraw) });
  const [tally, message, trouble] = [h("span"), h("div", { class: "message" }, loading()), h("div")];
  const clear = button("Clear the selection", { kind: "quiet", hidden: true, onclick: unselect });
  const [header, footer] = [h("header", null, title, search.node, chooser), h("footer", null, tally, clear)];
  const node = h("div", { class: "data-table" }, header, trouble, grid.node, message, footer);
  let attributes = {};
  let problem = "";
  let loaded, source, renewed, typing;
  host.append(node);

  function filter() {
    view.setFilter(search.input.value);
    redraw({ fromTop: true });
    clearTimeout(typing);
    typing = setTimeout(() => announce(tally.textContent), TYPING);
  }

  function unselect() {
    view.selected.clear();
    grid.node.focus();
    grid.paint();
    changed("selection");
  }

  function changed(what) {
    summarize();
    if (what === "selection") return announce(`${number(view.selected.size)} selected`);
    const order = view.sort?.descending ? "descending" : "ascending";
    announce(view.sortColumn ? `Sorted by ${view.sortColumn.label}, ${order}` : "Not sorted");
  }

  function redraw(options) {
    summarize();
    grid.draw(options);
  }

  function summarize() {
    const { data, shown, selected, columns } = view;
    grid.node.hidden = search.node.hidden = chooser.hidden = footer.hidden = !loaded;
    header.hidden = !loaded && title.hidden;
    const all = count(data.rows.length, "row");
    const texts = [
      shown.length < data.rows.length ? `${number(shown.length)} of ${all}` : all,
      data.total > data.rows.length && `only the first of ${number(data.total)} are loaded`,
      selected.size && `${number(selected.size)} selected`,
    ];
    tally.textContent = texts.filter(Boolean).join(" · ");
    clear.hidden = !selected.size;
    const missing = context.editing ? columns.filter((column) => column.isMissing).map(({ name }) => name) : [];
    const warning = problem ? `${problem} These rows may be out of date.` : `No such column: ${missing.join(", ")}.`;
    refill(trouble, loaded && (problem || missing.length) ? warning : "", (text) => text && notice("warning", text));
    message.hidden = shown.length > 0;
    if (loaded) fill(message, data.rows.length ? "No row matches the filter." : "There are no rows yet.");
    else fill(message, problem || loading());
  }

  /** Rows that have come stay on show through a failure that may pass. */
  async function renew() {
    const asked = source;
    let [data, failure] = [loaded?.data, ""];
    try {
      data = await newest(asked, context.address);
    } catch (error) {
      failure = error.name === "TimeoutError" ? "The rows did not come in time." : error.message;
      if (error.code === "unknown") data = undefined;
    }
    renewed = performance.now();
    if (asked === source && !context.signal.aborted) show(data, failure);
  }

  function show(data, failure) {
    const json = attributes.columns;
    if (data === loaded?.data && json === loaded?.json && failure === problem) return;
    problem = failure;
    try {
      grid.keepPlace(view.load(data, data && json));
      loaded = data && { data, json };
    } catch (error) {
      view.load();
      [loaded, problem] = [undefined, error.message];
    }
    redraw();
  }

  const hurry = whileSeen(node, context.signal, () => renew().then(() => RENEWAL));

  function update(next) {
    const [before, { datasourceid = "", datamode }] = [attributes, context.node.attributes];
    attributes = next;
    title.textContent = next.label ?? "";
    title.hidden = !next.label;
    grid.node.ariaLabel = next.label || "Table";
    grid.selecting = ["single", "none"].includes(next.selection) ? next.selection : "multiple";
    if (next.selection !== before.selection) view.selected.clear();
    if (next.sort !== before.sort) view.setSort(sortOf(next.sort));
    // A table of another mode must not share the rows of one that has a datasource.
    const named = `${datasourceid.trim().toLowerCase()}${datamode && datamode !== "datasource" ? ` ${datamode}` : ""}`;
    if (named !== source) [source, loaded, problem] = [named, void view.load(), ""];
    if (loaded) show(loaded.data, problem);
    else hurry();
    redraw();
  }

  function describe() {
    const label = attributes.label || undefined;
    if (!loaded) return { label, problem: problem || "It has not loaded its rows yet." };
    const { datasource, filter, sort } = statusOf(view, grid);
    const sorted = sort ? `${sort.label}, ${sort.descending ? "descending" : "ascending"}` : undefined;
    const columns = view.visibleColumns.map((column) => column.label);
    const optional = { filter: filter || undefined, sorted, problem: problem || undefined };
    return { label, datasource, rows: tally.textContent, ...optional, columns };
  }

  /** A table that is out of sight does not follow the file, so it catches up before it answers. */
  async function answer(read) {
    if (!loaded || performance.now() - renewed > 2 * RENEWAL) await renew();
    if (!loaded) throw new Error(`the table shows no rows, but this: ${problem}`);
    return { ...read(), label: attributes.label ?? "", problem };
  }

  return {
    update,
    describe,
    settled: () => loaded ?? renew(),
    datasource: () => source,
    tableData: (options) => answer(() => tableData(view, grid, options)),
    cacheData: (paging) => answer(() => cacheData(view.data, paging)),
  };
}

function sortOf(text = "") {
  const [, name, order] = /^(.*?)(?:\s+(asc|desc))?$/is.exec(text.trim().slice(0, 200));
  return name ? { name, descending: order?.toLowerCase() === "desc" } : null;
}

function choose(view, signal, onChange) {
  const boxes = view.columns.map((column) => {
    const onchange = ({ target }) => {
      view.choose(column, target.checked);
      keepOne();
      onChange();
    };
    return h("input", { type: "checkbox", checked: view.isVisible(column), onchange });
  });
  function keepOne() {
    for (const box of boxes) box.disabled = box.checked && view.visibleColumns.length === 1;
  }
  keepOne();
  const choices = boxes.map((box, index) => h("label", { class: "choice" }, box, view.columns[index].label));
  const node = dialog("Columns", h("div", { class: "column-choices" }, choices), { style: { "--width": "20rem" } });
  signal.addEventListener("abort", () => node.close());
}
