#!/usr/bin/env python3
"""Writes docs/python-api from the docstrings of the Python package. Fails if a public name has none.

It reads the source, so it needs neither a build nor the packages of the front ends.
"""

import ast
import copy
import functools
import inspect
import itertools
import re
import sys
from collections.abc import Iterator
from pathlib import Path

from api_reference import ROOT, is_checking, update

SOURCE = ROOT / "python"
MODULES = ["warpquest", *(f"warpquest.{name}" for name in ("qiskit", "pennylane", "cirq", "torch", "jax"))]


@functools.cache
def parsed(module: str) -> tuple[ast.Module, str]:
    """Its tree, and the package from which its relative imports start."""
    stem = SOURCE.joinpath(*module.split("."))
    path = stem / "__init__.py" if stem.is_dir() else next(stem.parent.glob(f"{stem.name}.py*"))
    return ast.parse(path.read_text(encoding="utf-8")), module if stem.is_dir() else module.rpartition(".")[0]


def name_of(node: ast.stmt) -> str | None:
    if isinstance(node, (ast.Assign, ast.AnnAssign)):
        return ast.unparse(node.targets[0] if isinstance(node, ast.Assign) else node.target)
    return node.name if isinstance(node, (ast.FunctionDef, ast.ClassDef)) else None


def definition(module: str, name: str) -> tuple[str, ast.stmt] | None:
    """Where a module's name is defined, unless that is outside the package."""
    tree, package = parsed(module)
    for node in tree.body:
        if name_of(node) == name:
            return module, node
        if isinstance(node, ast.ImportFrom) and node.level and name in (alias.name for alias in node.names):
            return definition(f"{package.rsplit('.', node.level - 1)[0]}.{node.module}", name)
    return None


def lineage(module: str, node: ast.ClassDef) -> list[ast.ClassDef | None]:
    """The class and its bases. None stands for another package's."""
    found: list[ast.ClassDef | None] = [node]
    for name in map(ast.unparse, node.bases):
        if (base := definition(module, name)) and isinstance(base[1], ast.ClassDef):
            found += lineage(base[0], base[1])
        elif name != "ABC":
            found.append(None)
    return found


def markdown(text: str) -> str:
    """Keeps states such as |0><1| from being read as markup, outside code and tables."""

    def escaped(match: re.Match[str]) -> str:
        return match[0] if len(match[0]) > 1 else "\\" + match[0]

    paragraphs = [
        f"```text\n{paragraph}\n```"
        if paragraph.startswith(">>>")
        else re.sub(r"`[^`]*`|^(?:    |\| ).*$|[<|*]", escaped, paragraph, flags=re.MULTILINE)
        for paragraph in text.split("\n\n")
    ]
    return "\n\n".join(paragraphs) + "\n"


def signature(node: ast.FunctionDef, name: str) -> str:
    decorators = set(map(ast.unparse, node.decorator_list))
    result = "" if node.returns is None or node.name == "__init__" else ast.unparse(node.returns)
    if "property" in decorators:
        return f"{name}: {result}"
    arguments = copy.deepcopy(node.args)
    arguments.args = [argument for argument in arguments.args if argument.arg not in ("self", "cls")]
    return f"{name}({ast.unparse(arguments)})" + f" -> {result}" * bool(result)


def entry(declaration: str, text: str | None) -> str:
    return f"```text\n{declaration}\n```\n" + (markdown(text) if text else "")


def members(classes: list[ast.ClassDef | None], missing: list[str]) -> Iterator[str]:
    """A method may go without a docstring only if another package's base class has one for it."""
    title, seen = getattr(classes[0], "name", ""), set()
    for body in (each.body for each in classes if each):
        for node, following in itertools.zip_longest(body, body[1:]):
            name = name_of(node)
            if name is None or name in seen or (name.startswith("_") and name != "__init__"):
                continue
            seen.add(name)
            if isinstance(node, ast.FunctionDef):
                text = ast.get_docstring(node)
                if not text and None not in classes and name != "__init__":
                    missing.append(f"{title}.{name}")
                yield entry(signature(node, title if name == "__init__" else f"{title}.{name}"), text)
            elif isinstance(node, ast.AnnAssign):
                note = following.value if isinstance(following, ast.Expr) else None
                text = inspect.cleandoc(str(note.value)) if isinstance(note, ast.Constant) else None
                yield entry(f"{title}.{name}: {ast.unparse(node.annotation)}", text)


def page(module: str, missing: list[str]) -> Iterator[str]:
    yield f"# {module}\n\n{markdown(ast.get_docstring(parsed(module)[0]) or '')}"
    exports = definition(module, "__all__")
    assert exports is not None and isinstance(exports[1], ast.Assign)
    for name in ast.literal_eval(exports[1].value):
        home, node = definition(module, name) or sys.exit(f"{module} does not define {name}.")
        yield f"## {name}\n"
        if not isinstance(node, (ast.ClassDef, ast.FunctionDef)):
            yield entry(ast.unparse(node), None)
            continue
        if not (text := ast.get_docstring(node) or ""):
            missing.append(name)
        if isinstance(node, ast.FunctionDef):
            yield entry(signature(node, name), text)
        else:
            yield markdown(text)
            yield from members(lineage(home, node), missing)


def index() -> Iterator[str]:
    yield "# Python reference\n"
    yield "`utils/python_reference.py` writes these pages from the docstrings, so edit those."
    yield "[Python](../python.md) is the guide.\n"
    yield from (f"- [{module}]({module}.md)" for module in MODULES)
    yield ""


def main() -> None:
    check, folder = is_checking(__doc__), ROOT / "docs" / "python-api"
    missing: list[str] = []
    pages = {folder / f"{module}.md": "\n".join(page(module, missing)) for module in MODULES}
    if missing:
        sys.exit("\n".join(["These have no docstring:", *missing]))
    update(folder, pages | {folder / "README.md": "\n".join(index())}, check, Path(__file__))


if __name__ == "__main__":
    main()
