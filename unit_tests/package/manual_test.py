"""The manual's C++ comes from the examples, which are compiled and run, and its links lead somewhere."""

import re
from pathlib import Path

import pytest

SOURCES = Path(__file__).resolve().parents[2]
PAGES = sorted(str(path.relative_to(SOURCES)) for path in [SOURCES / "README.md", *SOURCES.glob("docs/**/*.md")])


def code_of(text):
    return re.sub(r"\s+", "", re.sub(r"//.*", "", text))


@pytest.mark.parametrize("page", PAGES)
def test_snippets_are_in_the_examples(page):
    examples = [code_of(path.read_text()) for path in SOURCES.glob("examples/*.cpp")]
    for block in re.findall(r"```cpp\n(.*?)```", (SOURCES / page).read_text(), re.DOTALL):
        for part in re.split(r"// \.\.\..*|\n\n", block):
            assert any(code_of(part) in example for example in examples), part


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_to_files_and_headings(page):
    path = SOURCES / page
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", path.read_text()):
        linked = path.parent / target if target else path
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings], anchor
