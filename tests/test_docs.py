"""The manual is true: its code runs, prints what it shows, and links to what exists."""

import re
import runpy
import shlex
import shutil
from pathlib import Path

import pytest

from jigo.cli.main import FAILED_DIAGNOSTICS, SUCCESS, main

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("examples/*.md")])
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```\n(?:\n```text\n(.*?)^```\n)?", re.MULTILINE | re.DOTALL)


def name(path):
    return path.relative_to(ROOT).as_posix()


def read(path):
    return path.read_text(encoding="utf-8")


@pytest.fixture
def in_a_clone(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)


def run_console(code):
    """Installing and benchmarks take minutes, so of those lines only the files that they name are checked."""
    for line in code.replace("\\\n", "").splitlines():
        for words in (shlex.split(command, comments=True) for command in line.split(" && ")):
            if words[:1] == ["jigo"]:
                # A sound sampler warns for about one seed in a hundred, and the processor decides which.
                assert main(words[1:]) in (SUCCESS, FAILED_DIAGNOSTICS), line
            else:
                assert all((ROOT / word).exists() for word in words if word.endswith(".py")), line


def lines(text, sampled):
    """Another processor gives other draws, so only the words of a sampled result are compared."""
    return [re.findall(r"[^\W\d]+" if sampled else r"\S+", line) for line in text.splitlines()]


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_a_page_runs_and_prints_what_it_shows(page, in_a_clone, capsys):
    scope = {"__name__": __name__}
    for block in BLOCK.finditer(text := read(page)):
        language, code, shown = block.groups("")
        if language == "python":
            above = "\n" * text.count("\n", 0, block.start(2))  # so that a traceback has the page's line numbers
            exec(compile(above + code, str(page), "exec"), scope)
        elif language == "console":
            run_console(code)
        else:
            continue
        sampled = "R-hat" in shown or "elpd" in shown
        printed = lines(capsys.readouterr().out, sampled)
        assert [line for line in lines(shown, sampled) if line and line not in printed] == []


@pytest.mark.parametrize("example", sorted(ROOT.glob("examples/*.py")), ids=name)
def test_an_example_runs(example, in_a_clone, capsys):
    runpy.run_path(str(example), run_name="__main__")
    assert capsys.readouterr().out
    assert f"({example.name})" in read(ROOT / "examples" / "README.md")


def anchors(page):
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", read(page)), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_is_alive():
    dead = []
    for page in PAGES:
        prose = re.sub(r"`[^`\n]+`", "", BLOCK.sub("", read(page)))
        for link in re.findall(r'(?:\]\(|src=")(?!https?:)([^)"]+)', prose):
            file, _, anchor = link.partition("#")
            target = page.parent / file if file else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                dead.append(f"{name(page)}: {link}")
    assert dead == []


@pytest.mark.parametrize("readme", ["README.md", "README.ja.md"])
def test_a_readme_lists_every_page_and_has_the_command_that_ci_runs(readme):
    text = read(ROOT / readme)
    assert [page.name for page in ROOT.glob("docs/*.md") if f"](docs/{page.name}) |" not in text] == []
    (command,) = re.findall(r"^.*&& pytest.*$", text, re.MULTILINE)
    assert command in read(ROOT / ".ci" / "run")
