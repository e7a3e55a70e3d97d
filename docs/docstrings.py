"""Prepares the source's docstrings for the API reference. mkdocs.yml hands this file to Griffe."""

import ast
import re
from typing import Any

import griffe

EXAMPLE = re.compile(r"^>>> .*(?:\n.+)*", re.MULTILINE)
COMMENT = re.compile(r"  # (?!noqa|type:)(.+)")
COMMENT_ABOVE = re.compile(r"^ +# (.+)")
# These are defined in the engine, where any edit makes all the code compile again.
CONSTANTS = {
    "ATTACK": "The kind of move that leads a card, or throws one in.",
    "DEFEND": "The kind of move that beats a card.",
    "TRANSFER": "The kind of move that passes the attack on, with a card of its rank.",
    "SHOW": "The kind of move that passes the attack on by showing the trump of its rank.",
    "TAKE": "The kind of move by which the defender gives up, and takes the table.",
    "PASS": "The kind of move by which a thrower lays no more cards.",
    "MAX_CARDS": "The size of the largest deck.",
    "MAX_PLAYERS": "The most seats that a game can have.",
}


class PlainDocstrings(griffe.Extension):
    def on_instance(self, *, obj: griffe.Object, **_: Any) -> None:
        """Fence each doctest, which Markdown would take for a quotation."""
        if obj.docstring:
            obj.docstring.value = EXAMPLE.sub(r"```pycon\n\g<0>\n```", obj.docstring.value)

    def on_module_members(self, *, node: Any, mod: griffe.Module, **_: Any) -> None:
        """Add constants like `A, B = range(2)`, which Griffe passes over; describe the engine's."""
        for line in node.body:
            if isinstance(line, ast.Assign) and isinstance(line.targets[0], ast.Tuple):
                for name in map(ast.unparse, line.targets[0].elts):
                    mod.set_member(name, griffe.Attribute(name, lineno=line.lineno))
        if mod.path.startswith("durak_env.engine."):
            for name, member in mod.members.items():
                if name in CONSTANTS and isinstance(member, griffe.Attribute):
                    member.docstring = griffe.Docstring(CONSTANTS[name], parent=member)

    def on_attribute_instance(
        self, *, node: Any, attr: griffe.Attribute, agent: Any, **_: Any
    ) -> None:
        """A field is described by its flag's help, or by a comment after it or above it."""
        value = getattr(node, "value", None)
        if isinstance(value, ast.Call) and ast.unparse(value.func) == "_setting":
            default, _kind, text = value.args[:3]
            attr.value = ast.unparse(default)
            if isinstance(text, ast.Constant):
                attr.docstring = griffe.Docstring(str(text.value), parent=attr)
        lines = agent.code.splitlines()
        comment = COMMENT.search(lines[node.end_lineno - 1])
        if not comment and isinstance(node, ast.AnnAssign):
            comment = COMMENT_ABOVE.match(lines[node.lineno - 2])
        if comment:
            attr.docstring = attr.docstring or griffe.Docstring(comment[1], parent=attr)
