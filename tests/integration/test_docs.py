"""The manual's examples produce the documented output, and its links and API pages are complete."""

import doctest
import random
import re
import subprocess
import sys
from pathlib import Path

import pytest
from helpers.corpora import find_corpus, load_corpus, read_records

import fastvec

ROOT = Path(__file__).parents[2]
RECIPES = ROOT / "docs" / "recipes.md"
COMMAND_LINE = ROOT / "docs" / "command-line.md"
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]


def extract_code_blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.DOTALL)


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if ">>> " in page.read_text("utf-8")],
    ids=lambda page: page.name,
)
def test_examples_produce_documented_output(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    # Blank lines replace the fences, which ends the expected output and preserves line numbers.
    text = re.sub(r"(?m)^```.*$", "", page.read_text("utf-8"))
    test = doctest.DocTestParser().get_doctest(text, {}, page.name, str(page), 0)
    results = doctest.DocTestRunner(verbose=False).run(test)
    assert results.attempted > 0
    assert results.failed == 0


def test_only_recipes_have_python_blocks_that_are_not_doctests():
    assert [page for page in PAGES if extract_code_blocks(page, "python")] == [RECIPES]


def test_api_pages_cover_every_public_name():
    text = "".join(page.read_text("utf-8") for page in ROOT.glob("docs/api/*.md"))
    documented_names = re.findall(r"(?m)^::: fastvec\.(\w+)$", text)
    assert sorted(documented_names) == sorted([*fastvec.__all__, "dask"])


def test_command_line_example_runs(tmp_path):
    (script,) = extract_code_blocks(COMMAND_LINE, "sh")
    shell_function = f'fastvec() {{ "{sys.executable}" -m fastvec "$@"; }}\n'
    command = ["sh", "-ec", shell_function + script]
    output = subprocess.check_output(command, cwd=tmp_path, text=True)
    assert "documents: 3\n" in output


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_link_targets_exist(page):
    for target in re.findall(r"\]\((?!https:)([^)#]+)", page.read_text("utf-8")):
        assert (page.parent / target).exists(), target


def test_classification_recipe_is_accurate():
    if find_corpus("news"):
        articles = [(record["text"], "earn" in record["labels"]) for record in read_records("news")]
    else:
        rng, shared = random.Random(0), ["the", "company", "said", "on", "monday", "that", "its"]
        topics = ["profit dividend quarter shares net", "wheat harvest tonnes export rain"]
        articles = [
            (" ".join(rng.choices(shared + topics[label].split(), k=20)), label)
            for label in [0, 1] * 40
        ]
    scope = dict(zip(("texts", "labels"), zip(*articles, strict=True), strict=True))
    exec(extract_code_blocks(RECIPES, "python")[0], scope)
    assert scope["accuracy"] > 0.95


def test_name_matching_recipe_corrects_typos():
    if find_corpus("names"):
        names = load_corpus("names")
    else:
        names = [
            "North Atlantic Ocean",
            "South Atlantic Ocean",
            "Lake Maracaibo",
            "Río de la Plata",
        ]
    long_names = [name for name in names if len(name) > 12][:300]
    expected_names = {name[:6] + name[7:]: name for name in long_names}
    scope = {"names": names, "queries": [*expected_names]}
    exec(extract_code_blocks(RECIPES, "python")[1], scope)
    correct_count = sum(
        scope["matches"].get(query, "").lower() == name.lower()
        for query, name in expected_names.items()
    )
    assert correct_count > 0.9 * len(expected_names)
