"""Every relative link leads somewhere, and the index leads to every page."""

import re

import pytest

from tests.docs.pages import PAGES, ROOT, name_of

INDEX = ROOT / "docs/README.md"


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)


def links(page):
    """Each relative link's file, and its anchor or an empty string."""
    for target in re.findall(r"\]\((?!https?:)([^)]+)\)", prose(page)):
        path, _, anchor = target.partition("#")
        yield (page.parent / path).resolve() if path else page, anchor


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.+)$", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_every_link_leads_to_a_file_and_a_heading(page):
    broken = [
        f"{path}#{anchor}"
        for path, anchor in links(page)
        if not path.exists() or (anchor and anchor not in anchors(path))
    ]
    assert broken == []


def test_the_index_links_to_every_page():
    listed = {INDEX, ROOT / "README.md", *(path for path, _ in links(INDEX))}
    assert [name_of(page) for page in PAGES if page not in listed] == []
