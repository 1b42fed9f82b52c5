// The chat as a whole view, whose address is #/assistant/<conversation>.

import { role } from "../lib/api.js";
import { openAccount } from "../lib/gate.js";
import { iconButton } from "../lib/ui.js";
import { Chat } from "./chat.js";
import { addressOf, remember } from "./dock.js";

export default function view(root, { signal, path }) {
  remember(path[0]);
  const chat = new Chat(root, {
    signal,
    id: path[0],
    // An occupant's page has no rail to hold it.
    controls: role === "client" && iconButton("Account", "person", { onclick: openAccount }),
    onMove(id, { replaces }) {
      remember(id);
      const address = addressOf(id);
      if (address !== location.hash) history[replaces ? "replaceState" : "pushState"](null, "", address);
    },
  });
  return ({ path: [id] }) => {
    remember(id);
    chat.show(id);
  };
}
