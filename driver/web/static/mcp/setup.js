// Settings to copy into common MCP clients. The page never has a token, so they hold a placeholder.

import { fill, h, newId } from "../lib/dom.js";
import { action, button, copy, field } from "../lib/ui.js";

const TOKEN = "YOUR_TOKEN";
const headers = { Authorization: `Bearer ${TOKEN}` };
const json = (value) => JSON.stringify(value, null, 2);
const servers = (aigen) => json({ mcpServers: { aigen } });
const withToken = (name) => `Replace ${TOKEN} with the value of mcp.client.${name}.token.`;

/** Each gives where the text goes, the text, and a note. */
const PROGRAMS = {
  "Claude Code": ({ url }, name) => [
    "Run in a terminal",
    `claude mcp add --transport http aigen ${url} --header "Authorization: Bearer ${TOKEN}"`,
    withToken(name),
  ],
  "Claude Desktop": ({ python, home }, name) => [
    "claude_desktop_config.json",
    servers({ command: python, args: ["-P", "-m", "driver", "mcp", "--home", home, "--client", name] }),
    "This runs on the driver’s machine, and reads the token from aigen.ini. From another machine, run it through ssh.",
  ],
  Cursor: ({ url }, name) => ["~/.cursor/mcp.json", servers({ url, headers }), withToken(name)],
  "VS Code": ({ url }, name) => [
    ".vscode/mcp.json",
    json({
      inputs: [{ id: "aigen-token", type: "promptString", description: "aigen token", password: true }],
      servers: { aigen: { type: "http", url, headers: { Authorization: "Bearer ${input:aigen-token}" } } },
    }),
    `VS Code asks for the value of mcp.client.${name}.token.`,
  ],
  Codex: ({ url }, name) => [
    "~/.codex/config.toml",
    `[mcp_servers.aigen]\nurl = "${url}"\nbearer_token_env_var = "AIGEN_MCP_TOKEN"`,
    `Set the variable AIGEN_MCP_TOKEN to the value of mcp.client.${name}.token.`,
  ],
  "Gemini CLI": ({ url }, name) => ["~/.gemini/settings.json", servers({ httpUrl: url, headers }), withToken(name)],
};

export function snippet(place, text) {
  const label = h("span", { class: "hint", id: newId() }, place);
  return h(
    "div",
    { class: "snippet" },
    h("div", null, label, button("Copy", { icon: "copy", kind: "quiet", onclick: action(() => copy(text)) })),
    h("pre", { tabindex: 0, role: "region", "aria-labelledby": label.id }, text),
  );
}

export function setupCard(server) {
  // The address that this page came by is known to work from this device.
  const url = server.has_public_url ? server.url : `${location.origin}/mcp`;
  const select = (names) => h("select", { onchange: show }, names.map((name) => h("option", null, name)));
  const [program, client] = [select(Object.keys(PROGRAMS)), select(server.clients.map(({ name }) => name))];
  const output = h("div", { class: "stack" });

  function show() {
    const [place, text, note] = PROGRAMS[program.value]({ ...server, url }, client.value);
    fill(output, snippet(place, text), h("p", { class: "hint" }, note));
  }

  show();
  const heading = h("h2", { id: newId() }, "Connect a program");
  return h(
    "section",
    { class: "card stack", "aria-labelledby": heading.id },
    heading,
    h("div", { class: "pickers" }, field("Program", program), field("As the client", client)),
    output,
  );
}
