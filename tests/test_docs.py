"""The manual's examples run, its links lead somewhere, and it knows every setting."""

import ast
import json
import pkgutil
import re
import shlex
import subprocess
import textwrap
from pathlib import Path

import pytest

from cascade import Config
from cascade.config import SMALL_ENCODER, load_config
from cascade.training import train as training
from tests.support.toy import toy_notes

ROOT = Path(__file__).parents[1]
PAGES = [*ROOT.glob("*.md"), *sorted((ROOT / "docs").rglob("*.md"))]


def text_of(page):
    return (ROOT / page).read_text(encoding="utf-8")


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", text_of(page), re.DOTALL)


@pytest.fixture
def empty_folder(tmp_path, monkeypatch, encoder):
    """A folder to work in, where any encoder that would be downloaded is the tiny one."""
    monkeypatch.chdir(tmp_path)
    opened = training.open_encoder
    monkeypatch.setattr(
        training, "open_encoder", lambda name: opened(name if name == "none" else str(encoder))
    )
    return tmp_path


def follow(tutorial, cli):
    """Run a tutorial's commands, and return what they printed."""
    shown = ""
    for line in "".join(blocks(tutorial, "sh")).replace("\\\n", "").splitlines():
        program, *arguments = shlex.split(line)
        if program == "cascade":
            quicker = ["--set", "epochs=1"] if arguments[0] in ("demo", "train") else []
            done = cli(*arguments, *quicker)
            assert done.status == 0, done.err
            shown += done.out
        else:
            subprocess.run(line, shell=True, check=True)
    return shown


def test_the_tutorial_runs(cli, empty_folder):
    assert SMALL_ENCODER in text_of("docs/tutorials/first-model.md")
    shown = follow("docs/tutorials/first-model.md", cli)
    assert "Top 2" in shown
    assert "These notes are synthetic" in shown
    assert "psoriasis" in (empty_folder / "review.html").read_text(encoding="utf-8")


def test_the_coding_tutorial_runs(cli, empty_folder):
    rows = [
        line
        for line in follow("docs/tutorials/coding.md", cli).splitlines()
        if '"suggestions"' in line
    ]
    assert [json.loads(row)["suggestions"][0]["code"][:3] for row in rows] == ["L40", "K80"]


def test_the_coding_config_trains_with_the_built_in_catalogue():
    assert load_config(ROOT / "configs/coding.yaml").catalogue == "cie10"


def test_the_python_example_runs(empty_folder, capsys):
    lines = [f"{note['text']},{note['label']},{note['code']}" for note in toy_notes()]
    Path("notes.csv").write_text("\n".join(["text,label,code", *lines]), encoding="utf-8")
    [example] = blocks("docs/reference/python.md", "python")
    exec(example, {})
    assert capsys.readouterr().out.startswith("psoriasis L40 0.")


def names_shown(page):
    """The dotted names in its code spans, and what its examples import or call from a package."""
    own = r"(?:cascade|ontology|anonymize)"
    yield from re.findall(rf"`({own}(?:\.\w+)+)(?<!\.md)(?<!\.py)[`(]", text_of(page))
    for example in blocks(page, "python"):
        for node in ast.walk(ast.parse(textwrap.dedent(example))):
            if isinstance(node, ast.ImportFrom) and re.match(own, node.module):
                yield from (f"{node.module}.{alias.name}" for alias in node.names)
            elif isinstance(node, ast.Attribute) and re.fullmatch(own, ast.unparse(node.value)):
                yield ast.unparse(node)


def test_every_name_that_the_manual_shows_imports():
    # The changelog also names what is gone.
    names = {name for page in PAGES if page.name != "CHANGELOG.md" for name in names_shown(page)}
    table = re.findall(r"^\| (`[^|]*)\|", text_of("docs/reference/python.md"), re.MULTILINE)
    for name in re.findall(r"(?:^|, )`([\w.]+)", ", ".join(map(str.strip, table))):
        names.add(f"cascade.Cascade{name}" if name.startswith(".") else f"cascade.{name}")
    assert {"cascade.train", "cascade.Cascade.predict", "anonymize.Anonymizer"} <= names
    for name in sorted(names):
        pkgutil.resolve_name(name)


def test_every_setting_is_documented():
    documented = set(
        re.findall(r"^\| `(\w+)` \|", text_of("docs/reference/training.md"), re.MULTILINE)
    )
    assert documented == set(Config.model_fields) - {"format_version"}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text_of(page)):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"^#+ (.*)", text_of(target), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
