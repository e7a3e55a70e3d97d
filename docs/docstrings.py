"""Prepares the source's docstrings for the API reference. mkdocs.yml hands this file to Griffe."""

import ast
import re
from typing import Any

import griffe

EXAMPLE = re.compile(r"^>>> .*(?:\n.+)*", re.MULTILINE)
COMMENT = re.compile(r"  # (?!noqa|type:)(.+)")


class PlainDocstrings(griffe.Extension):
    def on_instance(self, *, obj: griffe.Object, **_: Any) -> None:
        """Fence each doctest, which Markdown would take for a quotation."""
        if obj.docstring:
            obj.docstring.value = EXAMPLE.sub(r"```pycon\n\g<0>\n```", obj.docstring.value)

    def on_module_members(self, *, node: Any, mod: griffe.Module, **_: Any) -> None:
        """Add the constants of lines such as `A, B = range(2)`, which Griffe passes over."""
        for line in node.body:
            if isinstance(line, ast.Assign) and isinstance(line.targets[0], ast.Tuple):
                for name in map(ast.unparse, line.targets[0].elts):
                    mod.set_member(name, griffe.Attribute(name, lineno=line.lineno))

    def on_attribute_instance(
        self, *, node: Any, attr: griffe.Attribute, agent: Any, **_: Any
    ) -> None:
        """A field is described by the comment at the end of its line, or by its flag's help."""
        value = getattr(node, "value", None)
        if isinstance(value, ast.Call) and ast.unparse(value.func) == "_setting":
            default, _kind, text = value.args[:3]
            attr.value = ast.unparse(default)
            if isinstance(text, ast.Constant):
                attr.docstring = griffe.Docstring(str(text.value), parent=attr)
        elif comment := COMMENT.search(agent.code.splitlines()[node.end_lineno - 1]):
            attr.docstring = attr.docstring or griffe.Docstring(comment[1], parent=attr)
