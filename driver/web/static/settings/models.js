// The Models action: the four assignments, chosen among an endpoint's models or shown from the catalog.

import { api } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count, number } from "../lib/format.js";
import { announce, badge, button, notice, spinner } from "../lib/ui.js";
import { sentence } from "../lib/words.js";
import { asEdit } from "./draft.js";
import { choice, idOf, section, text } from "./fields.js";

const TIERS = {
  base: { title: "Base", use: "The usual model" },
  advanced: { title: "Advanced", use: "For harder work" },
  mini: { title: "Mini", use: "Titles and other small jobs", follows: "base" },
  compaction: { title: "Compaction", use: "Summaries of long conversations", follows: "advanced" },
};
const CAPABILITIES = { image: "Images", audio: "Audio", pdf: "PDF", office: "Office", tools: "Tools" };
const EDITABLE = /_(model|reasoning|context_window|max_output_tokens)$/;
const BUTTON = "models-action";

const isTierOption = (option) =>
  Object.keys(TIERS).some((tier) => option.startsWith(`${tier}_`)) && option !== "base_url";
export const tierOptions = (item) => Object.keys({ ...item.saved.values, ...item.changes }).filter(isTierOption);

/** An answer holds only for the connection that it came from. */
const connection = (item) => JSON.stringify(["provider", "base_url", "api_key"].map((option) => item.value(option)));

async function ask(editor) {
  const { item } = editor;
  if (item.ui.asking) return;
  const from = connection(item);
  item.ui.asking = true;
  editor.redraw();
  const answer = await api.post("/settings/models", asEdit(item)).catch((error) => ({ failure: error.message }));
  item.ui.asking = false;
  const [problem] = answer.problems ?? [];
  if (problem?.kind) item.problems[problem.option] = problem.text;
  if (problem) answer.failure = problem.kind ? null : problem.text;
  item.ui.models = problem?.kind ? null : { ...answer, from };
  if (!problem && !answer.failure)
    announce(answer.models ? `${count(answer.models.length, "model")} found` : "Models shown");
  editor.redraw(problem?.kind && idOf(problem.option));
}

const labels = (model) => model.capabilities.map((name) => badge(CAPABILITIES[name] ?? name));
const heading = (tier) => [h("strong", null, TIERS[tier].title), " ", h("span", { class: "hint" }, TIERS[tier].use)];

function overrides(item, options) {
  const set = options.filter((option) => item.value(option));
  const lines = set.map((option, index) => [index > 0 && ", ", h("code", null, `${option} = ${item.value(option)}`)]);
  return set.length > 0 && h("p", { class: "hint wide" }, "Set in the file, and kept: ", lines);
}

function fromCatalog(item, tier, model) {
  const tokens = (amount) => (amount ? number(amount) : "Unknown");
  const facts = {
    Model: h("code", null, model.id),
    Reasoning: model.reasoning ?? "The provider's choice",
    "Context window": tokens(model.context_window),
    "Output limit": tokens(model.max_output_tokens),
  };
  return h(
    "div",
    { class: "tier wide", role: "group", "aria-label": TIERS[tier].title },
    h("p", null, heading(tier)),
    h(
      "dl",
      { class: "columns" },
      Object.entries(facts).map(([term, value]) => h("div", null, h("dt", null, term), h("dd", null, value))),
    ),
    h(
      "div",
      { class: "row labels" },
      labels(model),
      model.levels.length > 1 && h("span", { class: "hint" }, `Reasons at ${model.levels.join(", ")}`),
    ),
    overrides(
      item,
      tierOptions(item).filter((option) => option.startsWith(`${tier}_`)),
    ),
  );
}

function assignment(editor, tier, models, provider) {
  const { item } = editor;
  const { follows } = TIERS[tier];
  const own = item.value(`${tier}_model`);
  const inherited = (option) => (follows && !own && item.value(`${follows}_${option}`)) || "";
  const listed = (name) =>
    models?.find(({ id }) => [name, `${name}:latest`, `models/${name}`].includes(id.toLowerCase()));
  const model = listed((own || inherited("model")).toLowerCase()) ?? models?.[0];
  const usual = follows ? `Same as ${TIERS[follows].title}` : "The first listed";
  const levels = model && (model.levels.length || item.value("provider") === "ollama") ? model.levels : provider.levels;
  const size = (option, label) => {
    const fallback = inherited(option) || (model?.[option] ? String(model[option]) : "Automatic");
    return text(editor, { option: `${tier}_${option}`, label, kind: "number", default: fallback });
  };
  const about = { option: `${tier}_model`, label: "Model" };
  const stray = (name) => (listed(name.toLowerCase()) ? name : `${name} (not listed)`);
  const canReason = levels.length > 0 || Boolean(item.value(`${tier}_reasoning`));
  return h(
    "fieldset",
    { class: "tier wide" },
    h("legend", null, heading(tier)),
    h(
      "div",
      { class: "columns" },
      models
        ? choice(editor, { ...about, stray, choices: [["", usual], ...models.map(({ id }) => [id, id])] })
        : text(editor, { ...about, default: usual }),
      choice(editor, {
        option: `${tier}_reasoning`,
        label: "Reasoning",
        choices: [["", canReason ? "Default" : "Not offered"], ...levels.map((level) => [level, level])],
        disabled: !canReason,
      }),
      size("context_window", "Context window"),
      size("max_output_tokens", "Output limit"),
    ),
    model &&
      item.value("provider") === "ollama" &&
      h("div", { class: "row labels" }, h("span", { class: "hint" }, model.id), labels(model)),
  );
}

export function models(editor) {
  const { item, draft } = editor;
  const provider = draft.state.forms.providers[item.value("provider")];
  if (!provider) return null;
  const answer = item.ui.models?.from === connection(item) ? item.ui.models : null;
  const faulty = Object.keys(item.problems).filter(isTierOption);
  if (faulty.length) item.ui.assigning = true;
  const isOpen = !provider.curated && (answer || item.ui.assigning);
  const unreached = faulty.filter((option) => provider.curated || !EDITABLE.test(option));
  const mapped = Object.keys(TIERS).filter((tier) => item.value(`${tier}_model`));
  const summary = provider.curated
    ? `${provider.label}'s current models are chosen for you.`
    : answer?.models
      ? `${count(answer.models.length, "model")} found. Sizes are in tokens.`
      : mapped.map((tier) => `${TIERS[tier].title}: ${item.value(`${tier}_model`)}`).join(" · ") ||
        "The first model that the server lists does everything.";
  const action = button(provider.curated ? "Show models" : "Discover models", {
    id: BUTTON,
    icon: "search",
    onclick: () => ask(editor),
  });
  if (item.ui.asking) action.firstChild.replaceWith(spinner("Asking"));
  return section(
    "Models",
    h("div", { class: "lead wide" }, h("p", null, summary), action),
    answer?.failure && h("div", { class: "wide" }, notice("bad", sentence(answer.failure))),
    unreached.map((option) =>
      h("div", { class: "wide" }, notice("bad", `${option}: ${item.problems[option]}. Correct it in the file.`)),
    ),
    Object.keys(TIERS).map((tier) =>
      answer?.assignments
        ? fromCatalog(item, tier, answer.assignments[tier])
        : isOpen && assignment(editor, tier, answer?.models, provider),
    ),
    !answer?.assignments &&
      overrides(
        item,
        tierOptions(item).filter((option) => provider.curated || !EDITABLE.test(option)),
      ),
  );
}
