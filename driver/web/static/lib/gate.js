// Signing in and out, and telling when the driver is away.

import { api, base, events, role, session, UNREACHABLE } from "./api.js";
import { fill, h } from "./dom.js";
import { pause } from "./lifetimes.js";
import { connect } from "./live.js";
import { onDevice } from "./storage.js";
import { action, button, dialog, field, notice } from "./ui.js";
import { followUpgrades } from "./upgrade.js";

const WORDS = {
  manager: {
    title: "aigen Manager",
    hint: "It is manager.password in config/aigen.ini.",
    off: "The Manager is off. Set manager.password in config/aigen.ini, and restart the driver.",
  },
  client: { title: "Welcome", off: "Nobody can sign in yet. Ask your installer for a name and a password." },
}[role];
const NO_COOKIE = "The password is right, but this browser did not keep the sign-in. Allow cookies for this address.";
const RETRY = 2000;

/** Resolves once the person is signed in. */
export async function signedIn() {
  followUpgrades();
  const card = h("div", { class: "card stack" });
  const gate = h("main", { class: "gate" }, card);
  const show = (...content) => {
    const logo = h("img", { src: "/static/logo.svg", alt: "", width: 48, height: 48 });
    fill(card, logo, h("h1", null, WORDS.title), content);
    document.body.append(gate);
    card.querySelector("input")?.focus();
  };
  let state;
  while (!(state = await api.get("/session").catch((error) => show(notice("bad", error.message))))) {
    await pause(RETRY);
  }
  if (!state.signed_in) state = await new Promise((done) => show(state.on ? form(done) : notice("warning", WORDS.off)));
  gate.remove();
  Object.assign(session, state, { zone: knownZone(state.zone) });
  followConnection();
  connect();
  followLink();
}

/** The site's zone may have no name, or one that is newer than this browser. */
function knownZone(timeZone) {
  try {
    new Intl.DateTimeFormat(undefined, { timeZone });
    return timeZone;
  } catch {
    return undefined;
  }
}

/** Goes on to the file whose link led here. */
function followLink() {
  const next = new URLSearchParams(location.search).get("next");
  if (!next) return;
  history.replaceState(null, "", location.pathname + location.hash);
  if (!URL.canParse(next, location)) return;
  const { origin, pathname } = new URL(next, location);
  if (origin === location.origin && pathname.startsWith(`${base}/files/`)) location.assign(pathname);
}

function form(done) {
  const name = role === "client" && h("input", { autocomplete: "username", autocapitalize: "none", required: true });
  const password = h("input", { type: "password", autocomplete: "current-password", required: true });
  const problem = h("div");
  const onsubmit = action(async () => {
    fill(problem);
    try {
      await api.post("/session", { name: name.value, password: password.value });
      const state = await api.get("/session");
      if (state.signed_in) done(state);
      else fill(problem, notice("bad", NO_COOKIE));
    } catch (error) {
      fill(problem, notice("bad", error.message));
      password.select();
    }
  });
  const submit = button("Sign in", { type: "submit", kind: "primary" });
  const fields = [name && field("Name", name), field("Password", password, WORDS.hint)];
  return h("form", { class: "stack", onsubmit }, fields, problem, submit);
}

function followConnection() {
  const bar = h("div", { class: "connection", role: "status" });
  document.body.prepend(bar);
  events.addEventListener("offline", () => bar.firstChild || fill(bar, `${UNREACHABLE} Trying again…`));
  events.addEventListener("online", () => fill(bar));
  events.addEventListener("signedout", () => location.reload(), { once: true });
}

export function openAccount() {
  const root = document.documentElement;
  const choose = ({ target }) => onDevice.write("theme", (root.dataset.theme = target.value));
  const radio = (value) => h("input", { type: "radio", name: "theme", value, checked: value === root.dataset.theme });
  const themes = Object.entries({ system: "As the device", light: "Light", dark: "Dark" }).map(([value, label]) =>
    h("label", { class: "choice" }, radio(value), label),
  );
  const signOut = action(async () => {
    await api.delete("/session");
    events.dispatchEvent(new Event("signedout"));
  });
  dialog(
    session.name || "Manager",
    h(
      "div",
      { class: "stack" },
      h("fieldset", { onchange: choose }, h("legend", null, "Appearance"), h("div", { class: "row" }, themes)),
      h("p", { class: "hint" }, `aigen ${session.version}. Times are those of ${session.zone ?? "this device"}.`),
      h("div", { class: "actions" }, button("Sign out", { onclick: signOut })),
    ),
  );
}
