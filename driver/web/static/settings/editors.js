// The form of a profile, and that of an I/O server.

import { h } from "../lib/dom.js";
import { notice } from "../lib/ui.js";
import { sentence } from "../lib/words.js";
import { bundles, dropUnusable } from "./bundles.js";
import { choice, sections } from "./fields.js";
import { models, tierOptions } from "./models.js";

export const providerChoices = (draft) =>
  Object.entries(draft.state.forms.providers).map(([name, { label }]) => [name, label]);
export const serverProfiles = (draft) =>
  draft.profiles.filter((profile) => profile.isOn("ioserver")).map(({ name }) => [name, name]);

/** One provider's address and models mean nothing to another. */
function switchProvider(item, provider) {
  const isBack = provider === item.saved.values.provider;
  for (const option of ["base_url", ...tierOptions(item)])
    item.set(option, isBack ? (item.saved.values[option] ?? "") : "");
}

function profile(editor) {
  const { item, draft } = editor;
  const { label, address, curated } = draft.state.forms.providers[item.value("provider")] ?? {};
  const surface = { plain: true, onChosen: () => dropUnusable(editor) };
  const hasLogin = item.saved.values.base_url?.includes("***");
  const where = address
    ? curated
      ? `Leave it empty for ${label}'s own.`
      : "Where the server listens."
    : "Required. It usually ends in /v1.";
  const parts = sections(editor, {
    provider: { choices: providerChoices(draft), onChosen: (provider) => switchProvider(item, provider) },
    base_url: {
      default: address,
      plain: true,
      hint: hasLogin ? "*** hides a password. To change the address, type that too." : where,
    },
    api_key: { hint: curated ? `Required at ${label}'s own address.` : "Only if the server asks for one." },
    manager: surface,
    client: surface,
    ioserver: surface,
    tools: bundles,
    writable: { wide: true },
    prices: { wide: true },
  });
  return parts.toSpliced(2, 0, models(editor));
}

function ioserver(editor) {
  const { draft } = editor;
  const stray = (name) =>
    draft.find("profiles", name.toLowerCase())?.isOn("ioserver") ? name : `${name} (not enabled)`;
  return sections(editor, {
    profile: (_, about) => choice(editor, { ...about, stray, choices: serverProfiles(draft) }),
    system: { long: true },
  });
}

export function form(editor) {
  const { item } = editor;
  const others = item.saved.others.map((key, index) => [index > 0 && ", ", h("code", null, key)]);
  return [
    item.problems[""] && notice("bad", sentence(item.problems[""])),
    { profiles: profile, ioservers: ioserver }[item.kind](editor),
    others.length > 0 && h("p", { class: "hint others" }, "Other keys in the file, which are kept: ", others),
  ];
}
