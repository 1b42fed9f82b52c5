// One AIGEN session's details, and its commands.

import { fill, h } from "../lib/dom.js";
import { number, siteTime, tokens } from "../lib/format.js";
import { refill } from "../lib/keyed.js";
import { watch } from "../lib/live.js";
import { action, announce, button, confirmed, facts, field, loading, notice } from "../lib/ui.js";
import { capital } from "../lib/words.js";
import { command, stateBadge } from "./parts.js";

/** Its heading, badge and content, for a panel. */
export function sessionDetails(server, id, signal) {
  const [state, about, answer] = [h("div"), h("div"), h("div")];
  const [notes, response] = [h("div", { class: "stack" }), h("div", { class: "whole long", tabindex: 0 })];
  const message = h("textarea", { rows: 3, onkeydown });
  const content = h("div", { class: "stack" }, loading());
  const order = (verb, value, accepted) => command(`${server}.session.${id}.${verb}`, value, answer, accepted);
  let session;

  const send = action(async () => {
    const text = message.value;
    if ((await order("send", text)) && message.value === text) message.value = "";
  });
  const reset = action(() => order("reset", "", "The session was reset. Its conversation is kept."));
  const close = action(async () => {
    const text = "Its conversation is discarded, and a running turn is cancelled.";
    if (await confirmed(`Close ${id}?`, text, "Close the session")) await order("close", "");
  });
  const ending = [button("Reset", { onclick: reset }), button("Close", { kind: "danger", onclick: close })];
  const buttons = h("div", { class: "row" }, button("Send", { type: "submit", kind: "primary", icon: "send" }), ending);
  const hint = "Enter sends. cam:name and file:name attach a picture or a file.";
  const form = h("form", { class: "stack", onsubmit: send }, field("Message", message, hint), buttons);

  function onkeydown(event) {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    send();
  }

  function onData(next) {
    if (!session) fill(content, notes, h("section", null, h("h3", null, "Last answer"), response), form, answer, about);
    else if (next.turn > 0 && next.turn !== session.turn) announce(`The session has answered${which(next)}.`);
    // "Still answering" is no longer so.
    if (session?.status === "thinking" && next.status !== "thinking" && answer.querySelector(".bad")) fill(answer);
    session = next;
    const isOpen = session.status && session.status !== "closed";
    if (!isOpen && ending.includes(document.activeElement)) message.focus();
    for (const each of ending) each.disabled = !isOpen;
    refill(state, session.status, (status) => stateBadge(status || "closed"));
    refill(response, session.response, (text) => text || h("span", { class: "absent" }, "None yet"));
    const queue = queueNote(session);
    refill(notes, [isOpen, session.error, session.warning, session.truncated, queue], () => [
      queue ? notice("accent", queue) : null,
      !isOpen && notice("accent", "This session is not open. A message opens it afresh."),
      session.error ? notice("bad", capital(session.error)) : null,
      session.warning ? notice("warning", capital(session.warning)) : null,
      session.truncated === "1" && notice("warning", "The answer was cut at the output cap."),
    ]);
    refill(about, session.status ? factsOf(session) : [], (pairs) => pairs.length > 0 && facts(pairs));
  }

  watch("session", { server, id }, { signal, onData, onError: (error) => fill(content, notice("bad", error.message)) });
  return [h("h2", { class: "mono" }, id), state, content];
}

function which(session) {
  return session["message.ended"] ? ` message ${session["message.ended"]}` : "";
}

/** Where messages can wait, the last answer need not be to the last message. */
function queueNote(session) {
  const accepted = session["message.accepted"];
  if (accepted === session["message.ended"]) return "";
  const [, dropped, reason] = session["message.dropped"].match(/^(\d+): (.*)/) ?? [];
  const progress = session.waiting > 0 ? "is waiting" : "is being answered";
  const fate = dropped === accepted ? `was not answered: ${reason}` : progress;
  const earlier = session.response && " The answer below is to an earlier one.";
  return `The newest message, number ${accepted}, ${fate}.${earlier}`;
}

function factsOf(session) {
  return [
    ["Answers", number(session.turn)],
    ["Waiting", session.waiting],
    ["Last writes", session.writes],
    ["Last tokens", tokens(session["tokens.input"], session["tokens.output"])],
    ["Tokens in all", tokens(session["tokens.input.total"], session["tokens.output.total"])],
    ["Opened", siteTime(session.started)],
    ["Expires", session.expires && `in ${number(Math.ceil(session.expires / 60))} min, if idle`],
  ];
}
