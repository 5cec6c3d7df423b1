"""Public objects have numpydoc docstrings that match their signatures, with working examples."""

import annotationlib
import ast
import doctest
import inspect
import re
from functools import cached_property

import numpy as np
import pytest

import fastvec
import fastvec.dask

SECTION_HEADER = re.compile(r"^(\w[\w ]*)\n-{3,}$", re.MULTILINE)
VARIADIC_PREFIXES = {inspect.Parameter.VAR_POSITIONAL: "*", inspect.Parameter.VAR_KEYWORD: "**"}


def collect_exports():
    """Return the exported classes and functions by qualified name."""
    return {
        f"{module.__name__}.{name}": getattr(module, name)
        for module in (fastvec, fastvec.dask)
        for name in module.__all__
        if callable(getattr(module, name))
    }


def collect_members(exports):
    """Return the public methods and properties of the classes, including inherited ones."""
    members = {}
    for class_name, cls in exports.items():
        if not inspect.isclass(cls):
            continue
        for name, member in inspect.getmembers_static(cls):
            if name.startswith("_"):
                continue
            if isinstance(member, (classmethod, staticmethod)):
                member = member.__func__
            if inspect.isfunction(member) or hasattr(member, "__get__"):
                members[f"{class_name}.{name}"] = member
    return members


EXPORTS = collect_exports()
OBJECTS = EXPORTS | collect_members(EXPORTS)
CALLABLE_NAMES = [name for name, value in OBJECTS.items() if callable(value)]
FUNCTION_NAMES = [name for name in CALLABLE_NAMES if not inspect.isclass(OBJECTS[name])]


def get_docstring(name):
    """Return the text that `help()` shows. A class must not inherit its docstring."""
    value = OBJECTS[name]
    if inspect.isclass(value):
        return inspect.cleandoc(value.__doc__ or "")
    return inspect.getdoc(value) or ""


def parse_sections(name):
    """Return the text of each numpydoc section by its title."""
    _, *parts = SECTION_HEADER.split(get_docstring(name))
    return {title: text.strip("\n") for title, text in zip(parts[::2], parts[1::2], strict=True)}


def parse_parameters(name):
    """Return `(parameter name, type and default)` for each entry of the Parameters section."""
    lines = parse_sections(name).get("Parameters", "").splitlines()
    entries = [line.partition(" : ") for line in lines if line and not line.startswith(" ")]
    return [(parameter_name, specification) for parameter_name, _, specification in entries]


def get_signature_parameters(name):
    """Return the parameters other than `self` and `cls`, by their numpydoc names."""
    return {
        VARIADIC_PREFIXES.get(parameter.kind, "") + parameter.name: parameter
        for parameter in inspect.signature(OBJECTS[name]).parameters.values()
        if parameter.name not in ("self", "cls")
    }


def evaluate_default(expression):
    """Evaluate a documented default: a literal, or a NumPy type such as `np.int64`."""
    if match := re.fullmatch(r"(?:np|numpy)\.(\w+)", expression):
        return getattr(np, match[1])
    return ast.literal_eval(expression)


@pytest.mark.parametrize("name", OBJECTS)
def test_docstring_exists(name):
    assert get_docstring(name)


@pytest.mark.parametrize("name", CALLABLE_NAMES)
def test_parameters_match_signature(name):
    entries = parse_parameters(name)
    parameters = get_signature_parameters(name)
    assert [parameter_name for parameter_name, _ in entries] == list(parameters)
    for parameter_name, specification in entries:
        type_text, separator, default_text = specification.partition("default=")
        assert type_text.strip(", "), f"{parameter_name} has no type"
        expected = parameters[parameter_name].default
        if expected is inspect.Parameter.empty:
            assert not separator, f"{parameter_name} has no default in the signature"
        else:
            assert separator, f"{parameter_name} omits default={expected!r}"
            # Comparing the repr distinguishes 1, 1.0 and True.
            assert repr(evaluate_default(default_text)) == repr(expected), parameter_name


@pytest.mark.parametrize("name", FUNCTION_NAMES)
def test_return_value_is_documented(name):
    # mypy's strict mode guarantees that the return annotation exists and is correct.
    source_annotation = inspect.signature(
        OBJECTS[name], annotation_format=annotationlib.Format.STRING
    ).return_annotation
    if source_annotation not in ("None", "NoReturn", "Never"):
        sections = parse_sections(name)
        assert sections.get("Returns") or sections.get("Yields")


@pytest.mark.parametrize("name", EXPORTS)
def test_export_has_examples(name):
    assert ">>> " in parse_sections(name).get("Examples", "")


# An inherited method appears under several names, but its examples need to run only once.
EXAMPLE_NAMES = {get_docstring(name): name for name in OBJECTS if ">>> " in get_docstring(name)}


@pytest.mark.parametrize("name", EXAMPLE_NAMES.values())
def test_examples_produce_documented_output(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    test = doctest.DocTestParser().get_doctest(get_docstring(name), {}, name, None, 0)
    runner = doctest.DocTestRunner(verbose=False, optionflags=doctest.ELLIPSIS)
    assert runner.run(test).failed == 0


@pytest.mark.parametrize("name", OBJECTS)
def test_source_is_available(name):
    value = OBJECTS[name]
    if isinstance(value, property):
        value = value.fget
    elif isinstance(value, cached_property):
        value = value.func
    elif not callable(value):
        value = type(value)  # A custom descriptor.
    assert inspect.getsource(value)
