"""Make the API reference show the same docstrings, types and defaults as `help()`."""

import inspect
import re

import griffe

import fastvec


class RuntimeDocstrings(griffe.Extension):
    """Replace the docstrings that Griffe reads from the source with those of the imported objects.

    Griffe's static analysis does not find the docstring that an overriding method inherits.
    """

    def on_package(self, *, pkg, **kwargs):
        for name in fastvec.__all__:
            value = getattr(fastvec, name)
            if callable(value):
                set_docstring(pkg[name], value)
            if inspect.isclass(value):
                for member_name, member in pkg[name].all_members.items():
                    if member_name.startswith("_"):
                        continue
                    if member.is_function or "property" in member.labels:
                        set_docstring(member, getattr(value, member_name))


def set_docstring(node, value):
    """Assign the parsed docstring of `value` to the Griffe object or alias `node`."""
    text = inspect.getdoc(value)
    if not text:
        return
    target = node.final_target if node.is_alias else node
    target.docstring = griffe.Docstring(text, parent=target, parser="numpy")
    # Griffe takes the first element of `{"a", "b"}` as the default, even if `default=` follows.
    specifications = dict(re.findall(r"(?m)^(\w+) : (\{.*)$", text))
    for section in target.docstring.parsed:
        if section.kind is griffe.DocstringSectionKind.parameters:
            for parameter in section.value:
                if specification := specifications.get(parameter.name):
                    parameter.annotation, _, default = specification.partition(", default=")
                    parameter.default = default or None
        elif section.kind is griffe.DocstringSectionKind.admonition and section.title == "See Also":
            # Markdown would join the entries into one paragraph.
            section.value.contents = re.sub(
                r"(?m)^([\w.]+) : ", r"- `\1`: ", section.value.contents
            )
