#!/usr/bin/env python3
"""Writes docs/api from the doc comments of the public headers. Fails if a public function has none.

A `///` comment documents the declaration after it, and any that follow with no blank line between.
"""

import argparse
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent

# Headers that only gather others, or serve them.
UNLISTED = {"config", "linkage", "program_defaults", "quest", "raw_amplitudes", "wrappers"}

FILE_COMMENT = re.compile(r"/\*\* @file\n(.*?)\*/", re.DOTALL)
ITEM = re.compile(
    r"""^(?:
        /\*\*\ @name\ (?P<section>.*?)\ \*/
      | (?P<comment>(?:///[^\n]*\n)+)
      | (?P<blank>\n)
      | (?P<macro>\#define\ \w+(?:\([^)]*\))?)(?:[^\n]*\\\n)*[^\n]*\n
      | (?P<type>(?:typedef\ )?(?:struct|enum)[^;{]*\{.*?\}[^;]*;|(?:typedef|extern)\ [^;{]*;)[^\n]*\n
      | (?!QUEST_|using\ |namespace\ |extern\ )
        (?P<function>\w[^;{\#/]*\))(?:;\n|\ \{[^\n]*\}\n|\ \{\n.*?^\}\n)
    )""",
    re.VERBOSE | re.MULTILINE | re.DOTALL,
)


@dataclass
class Entry:
    text: str
    declarations: list[str] = field(default_factory=list)


@dataclass
class Header:
    name: str
    about: str
    items: list[Entry | str] = field(default_factory=list)  # A string is a section's title, and any lines about it.
    undocumented: list[str] = field(default_factory=list)


def without_stars(comment: str) -> str:
    return re.sub(r"^ \* ?", "", comment, flags=re.MULTILINE).strip()


def read_header(path: Path) -> Header:
    source = path.read_text(encoding="utf-8")
    comment = FILE_COMMENT.match(source)
    if comment is None:
        sys.exit(f"{path} does not begin with a /** @file comment.")
    header = Header(path.stem, without_stars(comment[1]))

    entry: Entry | None = None
    for item in ITEM.finditer(source, comment.end()):
        if item["section"]:
            header.items.append(without_stars(item["section"]))
        elif item["comment"]:
            entry = Entry(re.sub(r"^/// ?", "", item["comment"], flags=re.MULTILINE).strip())
            header.items.append(entry)
        elif item["blank"]:
            entry = None
        elif entry is not None:
            declaration = item["macro"] or item["type"] or item["function"] + ";"
            entry.declarations.append(declaration.replace("QUEST_OR_FALSE", "= false"))
        # A function named quest_... only serves a macro.
        elif item["function"] and not re.search(r"\bquest_\w+\(", item["function"]):
            header.undocumented.append(item["function"])
    return header


def markdown(text: str) -> str:
    """Marks functions as code, and keeps the brackets of states such as <psi| from being read as markup."""
    parts = text.split("`")
    for k in range(0, len(parts), 2):
        parts[k] = re.sub(r"\b\w+\(\)", r"`\g<0>`", re.sub(r"[<|*]", r"\\\g<0>", parts[k]))
    return "`".join(parts)


def page(header: Header) -> Iterator[str]:
    yield f"# {header.name}.h\n\n{markdown(header.about)}\n"
    for item in header.items:
        if isinstance(item, str):
            yield f"## {markdown(item)}\n"
        else:
            code = "\n".join(item.declarations)
            yield f"```cpp\n{code}\n```\n{markdown(item.text)}\n"


def index(headers: list[Header]) -> Iterator[str]:
    yield "# API reference\n"
    yield 'The headers are C11 and C++17. `#include "quest.h"` gives all but those whose pages say otherwise,'
    yield 'which are included as in `#include "quest/include/circuit.h"`.'
    yield "`utils/api_reference.py` writes these pages from the headers' comments, so edit those.\n"
    yield "| Header | Subject |\n|---|---|"
    for header in headers:
        subject = re.split(r"\.\s", header.about + " ")[0].replace("\n", " ")
        yield f"| [{header.name}.h]({header.name}.md) | {markdown(subject)} |"
    yield ""


def is_checking(description: str | None) -> bool:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--check", action="store_true", help="write nothing, and fail if a page is out of date")
    return bool(parser.parse_args().check)


def update(folder: Path, pages: dict[Path, str], check: bool, script: Path) -> None:
    """Makes these the folder's only pages."""
    present = {path: path.read_text(encoding="utf-8") for path in folder.glob("*.md")}
    stale = sorted(path for path in pages.keys() | present.keys() if pages.get(path) != present.get(path))
    if check and stale:
        names = ", ".join(path.name for path in stale)
        sys.exit(f"Out of date in docs/{folder.name}: {names}. Run utils/{script.name}.")
    folder.mkdir(exist_ok=True)
    for path in stale:
        if path in pages:
            path.write_text(pages[path], encoding="utf-8")
        else:
            path.unlink()


def main() -> None:
    check = is_checking(__doc__)
    headers = [read_header(path) for path in sorted(ROOT.glob("quest/include/*.h")) if path.stem not in UNLISTED]
    missing = [f"{header.name}.h: {function}" for header in headers for function in header.undocumented]
    if missing:
        sys.exit("\n".join(["These functions have no /// comment:", *missing]))

    folder = ROOT / "docs" / "api"
    pages = {folder / f"{header.name}.md": "\n".join(page(header)) for header in headers}
    pages[folder / "README.md"] = "\n".join(index(headers))
    update(folder, pages, check, Path(__file__))


if __name__ == "__main__":
    main()
