"""The manual's examples run, its names exist, and its links lead somewhere."""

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
from cascade.demo import run as demo
from cascade.training import train as training
from scripts.benchmarks import results
from tests.support.surface import command_surface
from tests.support.toy import toy_notes

ROOT = Path(__file__).parents[1]
PAGES = [*ROOT.glob("*.md"), *sorted((ROOT / "docs").rglob("*.md"))]
PACKAGES = ("anonymize", "cascade", "ontology")
OTHER_PROGRAMS_FLAGS = {"--earlier"}
QUICKER = ("--set", "epochs=1", "--set", "baselines=false")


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


def follow(commands, cli):
    """Run a page's commands, and return the rows that `cascade predict` printed."""
    rows = []
    # A command goes on after a backslash, or while a double quote is open.
    for line in re.findall(r'(?:"[^"]*"|[^"\n])+', commands.replace("\\\n", "")):
        program, *arguments = shlex.split(line, comments=True)
        if program == "cascade":
            quicker = QUICKER if arguments[0] in ("demo", "train") else []
            done = cli(*arguments, *quicker)
            assert done.status == 0, done.err
            rows += map(json.loads, done.out.splitlines()) if arguments[0] == "predict" else []
        else:
            subprocess.run(line, shell=True, check=True)
    return rows


def test_the_readme_shows_the_record_that_its_commands_give(
    cli, catalogue_model, tmp_path, monkeypatch
):
    train, others = blocks("README.md", "sh")[1].split("\n", 1)
    # Other tests need this model too, so it is made once.
    assert train == "cascade train --out coder --set catalogue=cie10es"
    (tmp_path / "coder").symlink_to(catalogue_model.folder)
    monkeypatch.chdir(tmp_path)
    [row] = follow(others, cli)
    shown = re.findall(r"^\| ([A-Z]\d[\w.]+) \| (.*) \|$", text_of("README.md"), re.MULTILINE)
    selected = [(each["code"], each["label"]) for each in row["suggestions"] if each["selected"]]
    assert (selected[0], sorted(selected)) == (shown[0], sorted(shown))


def test_continuous_integration_runs_the_readmes_test_command():
    *_, install, test = blocks("README.md", "sh")[2].strip().split(" && ")
    assert install.removeprefix("pip install") in text_of(".ci/run")
    assert "\nmake test\n" in text_of(".ci/run")
    assert f"\ntest:\n\t{test}\n" in text_of("Makefile")


def test_the_tutorial_runs(cli, empty_folder, monkeypatch):
    fewer = demo.synthetic_notes()[:120]
    monkeypatch.setattr(demo, "synthetic_notes", lambda: fewer)
    assert SMALL_ENCODER in text_of("docs/tutorial.md")
    commands = "".join(blocks("docs/tutorial.md", "sh"))
    # Most of a training's time goes to the catalogue, and one model with it is enough.
    rows = follow(commands.replace("--out fused", "--out fused --set catalogue=none"), cli)
    assert [row["suggestions"][0]["code"][:3] for row in rows] == ["L40", "K80"]
    assert "colelitiasis" in (empty_folder / "review.html").read_text(encoding="utf-8")
    assert (empty_folder / "comparison/report.html").is_file()


def test_the_python_example_runs(empty_folder, capsys):
    lines = [f"{note['text']},{note['label']},{note['code']}" for note in toy_notes()]
    Path("notes.csv").write_text("\n".join(["text,label,code", *lines]), encoding="utf-8")
    [example] = blocks("docs/reference/python.md", "python")
    exec(example, {})
    assert capsys.readouterr().out.startswith("L40 0.")


def test_the_coding_config_trains_with_the_built_in_catalogue():
    assert load_config(ROOT / "configs/coding.yaml").catalogue == "cie10"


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


def code_of(page):
    """Its code spans, and the commands in its shell blocks."""
    fenced = re.findall(r"^ *```(\w*)\n(.*?)```", text_of(page), re.DOTALL | re.MULTILINE)
    shell = "".join(code for language, code in fenced if language in ("", "sh", "console"))
    prose = re.sub(r"```.*?```", "", text_of(page), flags=re.DOTALL)
    return re.findall(r"`([^`]+)`", prose) + shell.replace("\\\n", "").splitlines()


def test_every_command_flag_and_setting_that_the_manual_shows_exists():
    commands = {name: {f.rstrip("!") for f in own} for name, own in command_surface().items()}
    every_flag, unknown = set().union(*commands.values()), []
    for code in (code for page in PAGES for code in code_of(page)):
        code = re.sub(r"^\s*accelerate launch scripts/(\w+).py", r"cascade \1", code)
        flags = set(re.findall(r"(?<!\S)--[a-z][\w-]*", code.split(" # ")[0])) - {"--help"}
        if named := re.match(r"\s*(cascade [a-z]+)( [a-z]+)?", code):
            is_group = any(name.startswith(f"{named[1]} ") for name in commands)
            name = named[0].strip() if is_group else named[1]
            unknown += flags - commands[name] if name in commands else [name]
        elif code.startswith("--"):
            unknown += flags - every_flag - OTHER_PROGRAMS_FLAGS
        settings = re.findall(r'--set "?([a-z_]+)=', code)
        unknown += set(settings) - {*Config.model_fields, "orders"}
    assert unknown == []


def test_every_source_file_that_the_manual_shows_exists():
    folders = [ROOT, ROOT / "cascade", ROOT / "anonymize", ROOT / "ontology"]
    path = r"(?<![\w/$.-])(?:[\w-]+/)+[\w*-]+\.(?:py|toml|yaml|sql|md)\b"
    shown = {name for page in PAGES for name in re.findall(path, " ".join(code_of(page)))}
    assert "configs/paper.yaml" in shown
    assert [name for name in shown if not any(any(f.glob(name)) for f in folders)] == []


def test_every_field_and_key_that_the_manual_shows_is_in_the_source():
    """Words with an underscore are names, whatever they name."""
    files = [p for package in PACKAGES for p in (ROOT / package).rglob("*.py")]
    source = " ".join(map(text_of, files))
    words = set(re.findall(r"\w+", source))
    # Some are put together, as in f"oracle_{figure}" and f"{mark}_codes".
    starts, ends = re.findall(r'f"(\w+_)\{', source), re.findall(r'\}(_\w+)"', source)
    words |= {start + word for start in set(starts) for word in words}
    # The results name corpora.
    spans = {code for page in PAGES if page != results.PAGE for code in code_of(page)}
    shown = {code for code in spans if re.fullmatch(r"[a-z]+(_[a-z]+)+", code)}
    assert "min_examples" in shown
    unknown = [n for n in shown if words.isdisjoint(n.removesuffix(end) for end in ["", *ends])]
    assert unknown == []


def test_a_section_of_the_results_is_measured_again_and_nothing_else_changes(tmp_path):
    page = tmp_path / "results.md"
    other = "```sh\nfalse\n```\n\n<!-- broken -->\nOld figures\n<!-- /broken -->\n"
    commands = """echo '{"data": "'$DATA'", "f1": 0.5}'\nprintf '| a |\\n|---|\\nPlain\\n'\n"""
    page.write_text(f"```sh\n{commands}```\n\n<!-- mine -->\nStale\n<!-- /mine -->\n{other}")
    results.measure(page, "mine", Path("/corpora"))
    with pytest.raises(subprocess.CalledProcessError):
        results.measure(page, "broken", Path("/corpora"))
    assert results.sections(page)["mine"]["figures"].startswith(
        "| data | f1 |\n| --- | --- |\n| $DATA | 0.5 |\n\n| a |\n|---|\n\nPlain\n\n*20"
    )
    assert page.read_text().endswith(other)


def test_every_marked_block_of_the_results_has_its_commands():
    marked = re.findall(r"<!-- ([\w-]+) -->", text_of(results.PAGE))
    assert marked == list(results.sections(results.PAGE)) != []


def test_the_readmes_figures_are_those_of_the_results():
    shown, measured = (
        set(re.findall(r"(?<![\w.])0?(\.\d{3})", text_of(page)))
        for page in ("README.md", results.PAGE)
    )
    assert shown
    assert shown <= measured


def test_every_setting_is_documented():
    keys = re.findall(r"^\| (`[^|]*)\|", text_of("docs/reference/training.md"), re.MULTILINE)
    documented = set(re.findall(r"`(\w+)`", " ".join(keys)))
    assert documented == set(Config.model_fields) - {"format_version"}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text_of(page)):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"^#+ (.*)", text_of(target), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
