// One record, told in order: who asked what, what the model saw and did, and what came of it.

import { base } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { bytes, siteTime } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { notice } from "../lib/ui.js";
import { dollars, duration, more, order, sentence, statusBadge, tokens } from "./words.js";

const ENDINGS = {
  cancelled: ["warning", "It was cancelled before it ended."],
  running: ["accent", "It is still under way."],
  unfinished: ["warning", "The driver stopped during this turn. An unconfirmed write may have been made."],
};

const step = (name, title, ...content) => h("li", null, h("span", { class: "mark" }, icon(name)), h("h3", null, title), content);
const said = (text) => (text ? h("p", { class: "said", dir: "auto" }, text) : null);
const hint = (...content) => h("p", { class: "hint" }, content);

export function story(record) {
  const { surface, frames, attachments, tools, writes } = record;
  if (surface === "gap") return notice("bad", sentence(record.reason), ` They began within ${duration(record.seconds)} of this time.`);
  const files = attachments.map((file) => figure(record, file, `${file.name ?? file.type}, ${bytes(file.bytes)}`));
  const seen = [...frames.filter(({ tool }) => tool === null).map((frame) => frameFigure(record, frame)), ...files];
  const asked = `${surface === "mcp" ? "Called" : "Asked"}${record.who ? ` by ${record.who}` : ""}`;
  return h(
    "ol",
    { class: "story" },
    step("person", asked, record.request_id ? hint("Request ", h("code", null, record.request_id)) : null, said(record.prompt), textNote(record)),
    seen.length > 0 && step("camera", "Shown to the model", h("div", { class: "pictures" }, seen), pictureNote(record)),
    tools.length > 0 && step("tool", "Tool calls", tools.map((tool, index) => toolCall(record, tool, index)), more(record.tool_count - tools.length, "call")),
    writes.length > 0 && step("edit", "Writes", writes.map(writeLine), more(record.write_count - writes.length, "write")),
    step(record.status === "ok" ? "check" : "alert", ...ending(record)),
    record.profile.length > 0 && step("chart", "Spent", spending(record)),
  );
}

function textNote({ text, surface, conversation }) {
  if (text === "erased") return hint("The text was erased with its conversation.");
  if (text === "kept") return surface === "manager" && conversation ? hint(h("a", { href: `#/assistant/${conversation}` }, "Open the conversation")) : null;
  if (surface === "client") return hint("What occupants say is private, and was not kept.");
  return hint("The text was not kept. To keep it from now on, add ", h("code", null, surface), " to ", h("code", null, "audit.text"), " in aigen.ini.");
}

function pictureNote({ frames, attachments, surface }) {
  const pictures = [...frames, ...attachments.filter(({ kind }) => kind === "image")];
  if (!pictures.length || pictures.some(({ picture }) => picture) || surface === "client") return null;
  return hint("Pictures were not kept. To keep them, add ", h("code", null, surface), " to ", h("code", null, "audit.pictures"), ".");
}

function frameFigure(record, frame) {
  const when = frame.taken && siteTime(frame.taken);
  return figure(record, frame, when ? `${frame.camera}, ${frame.caption.includes(", recorded ") ? "recorded" : "live"} ${when}` : frame.caption);
}

function figure(record, { picture, camera }, caption) {
  if (!picture) return h("p", { class: "unkept" }, icon(camera ? "camera" : "file"), caption);
  const src = `${base}/audit/picture?${new URLSearchParams({ id: record.id, path: picture })}`;
  return h("figure", null, h("a", { href: src, target: "_blank" }, h("img", { src, alt: caption, loading: "lazy" })), h("figcaption", { class: "hint" }, caption));
}

function toolCall(record, tool, index) {
  const head = [h("code", null, tool.name), tool.status !== "ok" && statusBadge(tool.status), h("span", { class: "hint" }, duration(tool.seconds))];
  const texts = [["Arguments", tool.arguments], ["Result", tool.result]].filter(([, text]) => text);
  const body = texts.map(([label, text]) => [hint(label), h("pre", { tabindex: 0 }, text)]);
  const frames = record.frames.filter((frame) => frame.tool === index).map((frame) => frameFigure(record, frame));
  return [
    texts.length ? h("details", { open: record.surface === "mcp" }, h("summary", { class: "call" }, icon("right"), head), body) : h("p", { class: "call" }, head),
    frames.length > 0 && h("div", { class: "pictures" }, frames),
  ];
}

const writeLine = (write) => h("div", null, h("p", { class: "row" }, order(write), statusBadge(write.state)), write.reason ? hint(sentence(write.reason)) : null);

function ending({ status, surface, answer, reason, error, warning, seconds }) {
  const titles = { ok: surface === "mcp" ? "Done" : "Answered", failed: "Failed", refused: "Refused", cancelled: "Cancelled" };
  const [tone, note] = ENDINGS[status] ?? [status === "ok" ? "warning" : "bad"];
  const why = [note, status !== "cancelled" && (error ?? (!warning && reason))].filter(Boolean).map(sentence).join(" ");
  const title = titles[status] ? `${titles[status]} after ${duration(seconds)}` : "Not ended";
  return [title, said(answer), why ? notice(tone, why) : null, warning && notice("warning", sentence(warning))];
}

function spending(record) {
  const { requests } = record;
  const line = (spent) => `${tokens(spent)}${spent.cost === null ? "" : ` · ${dollars(spent.cost)}`}`;
  if (!record.model) return hint(`No model of the profile ${record.profile} answered.`);
  const models = new Set((requests.length ? requests : [record]).map(({ model, profile }) => `${model} (profile ${profile})`));
  return [
    h("p", null, [...models].join(", then ")),
    hint(
      `Tokens: ${line(record)}`,
      requests.length > 1 && ` · ${requests.length} requests`,
      requests.some(({ estimated }) => estimated) && " · estimated where the provider gave no count",
      record.cost === null && " · no price is known",
    ),
  ];
}
