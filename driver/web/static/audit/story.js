// One record, told in order: who asked what, what the model saw and did, and what came of it.

import { base } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { bytes, duration, siteTime, tokens } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { notice } from "../lib/ui.js";
import { sentence } from "../lib/words.js";
import { dollars, more, order, statusBadge } from "./words.js";

const ENDINGS = {
  cancelled: ["warning", "It was cancelled before it ended."],
  running: ["accent", "It is still under way."],
  unfinished: ["warning", "The driver stopped during this turn. An unconfirmed write may have been made."],
};

const step = (name, title, ...content) =>
  h("li", null, h("span", { class: "mark" }, icon(name)), h("h3", null, title), content);
const code = (text) => h("code", null, text);
const said = (text) => (text ? h("p", { class: "said", dir: "auto" }, text) : null);
const hint = (...content) => h("p", { class: "hint" }, content);

export function story(record) {
  const { surface, frames, attachments, tools, writes } = record;
  if (surface === "gap")
    return notice("bad", sentence(record.reason), ` They began within ${duration(record.seconds)} of this time.`);
  const request = record.request_id ? hint("Request ", code(record.request_id)) : null;
  const calls = tools.map((tool, index) => toolCall(record, tool, index));
  const files = attachments.map((file) => figure(record, file, `${file.name ?? file.type}, ${bytes(file.bytes)}`));
  const seen = [...frames.filter(({ tool }) => tool === null).map((frame) => frameFigure(record, frame)), ...files];
  const asked = `${surface === "mcp" ? "Called" : "Asked"}${record.who ? ` by ${record.who}` : ""}`;
  return h(
    "ol",
    { class: "story" },
    step("person", asked, request, said(record.prompt), textNote(record)),
    seen.length > 0 && step("camera", "Shown to the model", h("div", { class: "pictures" }, seen), pictureNote(record)),
    tools.length > 0 && step("tool", "Tool calls", calls, more(record.tool_count - tools.length, "call")),
    writes.length > 0 &&
      step("edit", "Writes", writes.map(writeLine), more(record.write_count - writes.length, "write")),
    step(record.status === "ok" ? "check" : "alert", ...ending(record)),
    record.profile.length > 0 && step("chart", "Spent", spending(record)),
  );
}

function textNote({ text, surface, conversation }) {
  if (text === "erased") return hint("The text was erased with its conversation.");
  if (text === "kept" && surface === "manager" && conversation)
    return hint(h("a", { href: `#/assistant/${conversation}` }, "Open the conversation"));
  if (text === "kept") return null;
  if (surface === "client") return hint("What occupants say is private, and was not kept.");
  const remedy = ["add ", code(surface), " to ", code("audit.text"), " in aigen.ini."];
  return hint("The text was not kept. To keep it from now on, ", remedy);
}

function pictureNote({ frames, attachments, surface }) {
  const pictures = [...frames, ...attachments.filter(({ kind }) => kind === "image")];
  if (!pictures.length || pictures.some(({ picture }) => picture) || surface === "client") return null;
  return hint("Pictures were not kept. To keep them, add ", code(surface), " to ", code("audit.pictures"), ".");
}

function frameFigure(record, frame) {
  const when = frame.taken && siteTime(frame.taken);
  const how = frame.caption.includes(", recorded ") ? "recorded" : "live";
  return figure(record, frame, when ? `${frame.camera}, ${how} ${when}` : frame.caption);
}

function figure(record, { picture, camera }, caption) {
  if (!picture) return h("p", { class: "unkept" }, icon(camera ? "camera" : "file"), caption);
  const src = `${base}/audit/picture?${new URLSearchParams({ id: record.id, path: picture })}`;
  const link = h("a", { href: src, target: "_blank" }, h("img", { src, alt: caption, loading: "lazy" }));
  return h("figure", null, link, h("figcaption", { class: "hint" }, caption));
}

function toolCall(record, tool, index) {
  const time = h("span", { class: "hint" }, duration(tool.seconds));
  const head = [code(tool.name), tool.status !== "ok" && statusBadge(tool.status), time];
  const texts = [["Arguments", tool.arguments], ["Result", tool.result]].filter(([, text]) => text);
  const body = texts.map(([label, text]) => [hint(label), h("pre", { tabindex: 0 }, text)]);
  const frames = record.frames.filter((frame) => frame.tool === index).map((frame) => frameFigure(record, frame));
  return [
    texts.length
      ? h("details", { open: record.surface === "mcp" }, h("summary", { class: "call" }, icon("right"), head), body)
      : h("p", { class: "call" }, head),
    frames.length > 0 && h("div", { class: "pictures" }, frames),
  ];
}

function writeLine(write) {
  const reason = write.reason ? hint(sentence(write.reason)) : null;
  return h("div", null, h("p", { class: "row" }, order(write), statusBadge(write.state)), reason);
}

function ending({ status, surface, answer, reason, error, warning, seconds }) {
  const ok = surface === "mcp" ? "Done" : "Answered";
  const titles = { ok, failed: "Failed", refused: "Refused", cancelled: "Cancelled" };
  const [tone, note] = ENDINGS[status] ?? [status === "ok" ? "warning" : "bad"];
  const why = [note, status !== "cancelled" && (error ?? (!warning && reason))].filter(Boolean).map(sentence).join(" ");
  const title = titles[status] ? `${titles[status]} after ${duration(seconds)}` : "Not ended";
  return [title, said(answer), why ? notice(tone, why) : null, warning && notice("warning", sentence(warning))];
}

function spending(record) {
  const { requests } = record;
  if (!record.model) return hint(`No model of the profile ${record.profile} answered.`);
  const named = ({ model, profile }) => `${model} (profile ${profile})`;
  const models = new Set((requests.length ? requests : [record]).map(named));
  return [
    h("p", null, [...models].join(", then ")),
    hint(
      `Tokens: ${tokens(record.input_tokens, record.output_tokens)}`,
      record.cost !== null && ` · ${dollars(record.cost)}`,
      requests.length > 1 && ` · ${requests.length} requests`,
      requests.some(({ estimated }) => estimated) && " · estimated where the provider gave no count",
      record.cost === null && " · no price is known",
    ),
  ];
}
