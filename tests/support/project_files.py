"""Projects on disk, and their objects' addresses."""

from state.disk import replace_shared


def write_project(root, xml, name="home", folder="www/projects"):
    path = root / folder / name / "index.xml"
    path.parent.mkdir(parents=True, exist_ok=True)
    replace_shared(path, xml.encode() if isinstance(xml, str) else xml)
    return path


def one_page(objects):
    return f'<project title="Home"><page id="home">{objects}</page></project>'


def nodes_in(node):
    return [node, *(each for child in node["children"] for each in nodes_in(child))]


async def addresses(caller, name="home"):
    """Of the pages and objects, by id."""
    item = await (await caller.watch("project", name=name)).next()
    return {
        node["attributes"]["id"]: {"project": name, "revision": item["revision"], "key": node["key"]}
        for node in nodes_in(item["project"])
        if "id" in node["attributes"]
    }
