// The occupants' page: a project with the Assistant beside it or, where there is no project to show, the Assistant.

import { api } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { openAccount } from "../lib/gate.js";
import { icon } from "../lib/icons.js";
import { watch } from "../lib/live.js";
import { route } from "../lib/router.js";
import { emptyState, iconButton, loading, notice } from "../lib/ui.js";
import { sentence } from "../lib/words.js";
import { current } from "./current.js";
import { Panel } from "./panel.js";
import { Stage } from "./stage.js";
import { Surface } from "./surface.js";

const addressOf = (page) => `#/page/${encodeURIComponent(page.attributes.id || page.key)}`;
const pageInAddress = (project) => project.children.find((page) => addressOf(page) === location.hash);

const linksTo = (projects) =>
  projects.map(({ name, title }) =>
    h("a", { class: "button", href: `/client/${encodeURIComponent(name)}` }, icon("layout"), title),
  );

export class ClientPage {
  #title = h("h1");
  #pages = h("select", { "aria-label": "Page", onchange: () => (location.hash = this.#pages.value) });
  #trouble = h("div", { class: "trouble" });
  #stage = new Stage();
  #others = api.get("/project/list").catch(() => []);
  #root; #name; #surface; #panel; #main;
  #isAssistant = false;

  constructor(root, name) {
    this.#root = root;
    this.#name = name;
    if (!name) return void this.#showAssistant();
    fill(root, h("main", null, loading()));
    watch("project", { name }, {
      onData: (item) => this.#hear(item),
      onError: ({ message, code }) => this.#hear({ problem: message, code }),
    });
  }

  #hear({ project, revision, problem, code }) {
    if (project && this.#isAssistant) return location.reload();
    if (!project) {
      const words = sentence(problem);
      if (!this.#surface) return this.#showAssistant(words, code);
      // What was drawn stays, as a file that is being edited by hand is often faulty for a moment.
      this.#stage.node.inert = true;
      return fill(this.#trouble, notice("bad", words));
    }
    this.#stage.node.inert = false;
    if (this.#surface) this.#surface.update(project, revision);
    else this.#build(project, revision);
    this.#describe();
  }

  async #build(project, revision) {
    const onPage = (page) => (location.hash = addressOf(page));
    const onAssistant = () => this.#panel.open();
    const more = h("span");
    const account = iconButton("Account", "person", { onclick: openAccount });
    const header = h("header", null, more, this.#title, this.#pages, account);
    this.#main = h("main", null, header, this.#trouble, this.#stage.node);
    this.#panel = new Panel(this.#main);
    fill(this.#root, this.#main, this.#panel.node);
    const options = { name: this.#name, project, revision, page: pageInAddress(project), onPage, onAssistant };
    this.#surface = current.surface = new Surface(this.#stage.holder, options);
    addEventListener("hashchange", () => {
      this.#surface.show(pageInAddress(this.#surface.project));
      this.#describe();
    });
    if ((await this.#others).length < 2) return;
    const title = "All projects";
    fill(more, h("a", { class: "icon-button", href: "/client", "aria-label": title, title }, icon("layout")));
  }

  #describe() {
    const { project, pages, page } = this.#surface;
    const titleOf = ({ attributes }, index) => attributes.title || attributes.id || `Page ${index + 1}`;
    const title = project.attributes.title || this.#name;
    fill(this.#title, title);
    document.title = pages.length > 1 ? `${titleOf(page, pages.indexOf(page))} · ${title}` : title;
    const option = (each, at) => h("option", { value: addressOf(each), selected: each === page }, titleOf(each, at));
    fill(this.#pages, pages.map(option));
    const isLink = ({ node }) => node.type === "button" && node.attributes.action === "page";
    this.#pages.hidden = pages.length < 2 || this.#surface.widgets().some(isLink);
    fill(this.#trouble, !page && emptyState("layout", "This project has no pages yet"));
    this.#stage.fit(this.#surface);
  }

  async #showAssistant(problem, code) {
    const isFirst = !this.#isAssistant;
    this.#isAssistant = true;
    const projects = (await this.#others).filter(({ name }) => name !== this.#name);
    // On a site without projects, any address is the Assistant's.
    const isNews = problem && (code !== "unknown" || projects.length > 0);
    const links = projects.length > 0 && h("nav", { class: "row", "aria-label": "Projects" }, linksTo(projects));
    fill(this.#trouble, isNews && notice("warning", problem), links);
    if (!isFirst) return;
    const outlet = h("div", { class: "outlet" });
    fill(this.#root, h("main", null, this.#trouble, outlet));
    route(outlet, { assistant: () => import("../chat/view.js") });
  }
}
