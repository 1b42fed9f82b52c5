"""What the manual points to exists."""

import re

import pytest

from tests.manual.pages import PAGES, ROOT, anchors, links

_FOLDERS = "tests", "driver", "providers", "resolvers", "state", "sim", "datapoints", "benchmarks", r"\.ci"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_and_source_paths_lead_somewhere(page):
    for link in (link for link in links(page) if "://" not in link):
        path, _, anchor = link.partition("#")
        target = (page.parent / path).resolve() if path else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link
    paths = re.findall(rf"`((?:{'|'.join(_FOLDERS)})/[\w./]+)`", page.read_text())
    # In a home, state/ is the driver's data.
    assert [path for path in paths if not (ROOT / path).exists() and not re.fullmatch(r"state/.*(?<!\.py)", path)] == []


def test_the_readme_leads_to_every_page():
    linked = {(ROOT / link.partition("#")[0]).resolve() for link in links(ROOT / "README.md")}
    assert [page.name for page in PAGES[1:] if page not in linked] == []
