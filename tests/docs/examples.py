"""Runs the examples of the README and the manual against an installation of a build, and follows their links.

docs/contributing.md gives the convention.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
FENCE = re.compile(r"^```([^\n]*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
RUN = {"sh", "c", "cpp", "python"}
SHOWN = {"", "text", "console", "json", "qasm", "cmake", "toml"}
MOST_QUBITS = 8
SECONDS_FOR_A_BLOCK = 300
EXIT_SKIPPED = 77
LENIENT_MPI = dict.fromkeys(
    ["OMPI_ALLOW_RUN_AS_ROOT", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "OMPI_MCA_rmaps_base_oversubscribe"], "1"
)

FRAGMENT = """{includes}
#include <stdio.h>
#include "quest.h"
int main(void) {{
{start}
{{
{statements}
}}
return 0;
}}
"""
START = """initQuESTEnv();
Qureg qureg = createQureg(4);
PauliStrSum hamiltonian = createInlinePauliStrSum("1 IIZZ\\n0.5 IXII");"""


class ExampleError(Exception):
    pass


@dataclass(frozen=True)
class Block:
    line: int
    language: str
    marks: list[str]
    code: str


def blocks_of(page: Path) -> Iterator[Block]:
    text = page.read_text(encoding="utf-8")
    for match in FENCE.finditer(text):
        language, *marks = match[1].split() or [""]
        yield Block(text.count("\n", 0, match.start()) + 1, language, marks, match[2])


def run(*command: str | Path, folder: Path) -> str:
    result = subprocess.run(
        command, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=SECONDS_FOR_A_BLOCK
    )
    if result.returncode != 0:
        raise ExampleError(f"status {result.returncode}\n{result.stdout[-2000:]}{result.stderr[-4000:]}")
    return result.stdout


def shrink(script: str) -> str:
    """Makes benchmarks small. One that only writes its circuit costs nothing at any size."""

    def smaller(match: re.Match[str]) -> str:
        return f"--qubits {min(int(match[1]), MOST_QUBITS)}"

    lines = script.splitlines()
    return "\n".join(line if "--qasm" in line else re.sub(r"--qubits (\d+)", smaller, line) for line in lines)


def whole_program(code: str) -> str:
    if re.search(r"\bmain\(", code):
        return code
    include = re.compile(r"^#include .*$", re.MULTILINE)
    start = "" if re.search(r"\binit\w*QuESTEnv\(", code) else START
    return FRAGMENT.format(includes="\n".join(include.findall(code)), start=start, statements=include.sub("", code))


def compile_program(source: Path, program: Path) -> None:
    flags = run("pkg-config", "--cflags", "--libs", "QuEST", folder=source.parent).split()
    library = run("pkg-config", "--variable=libdir", "QuEST", folder=source.parent).strip()
    compiler = ["cc", "-Werror=implicit-function-declaration"] if source.suffix == ".c" else ["c++", "-std=c++17"]
    run(*compiler, source, *flags, f"-Wl,-rpath,{library}", "-o", program, folder=source.parent)


class Reader:
    """Works through one page in a folder of its own, as a user would."""

    def __init__(self, page: Path, folder: Path, features: dict[str, bool], python: str | None) -> None:
        self.page, self.folder, self.features, self.python = page, folder, features, python
        self.python_lines: list[str] = []
        self.num_run = 0
        self.skips: list[str] = []
        shutil.copytree(ROOT / "examples", folder / "examples")
        shutil.copy(folder.parent / "my_program", folder)

    def read(self, block: Block) -> None:
        files = [mark.removeprefix("file=") for mark in block.marks if mark.startswith("file=")]
        needs = [mark for mark in block.marks if not mark.startswith("file=")]
        if block.language not in RUN | SHOWN or not set(needs) <= self.features.keys():
            raise ExampleError(f"unknown language or mark in '{' '.join([block.language, *block.marks])}'")
        if block.language == "sh":
            run("bash", "-n", "-c", block.code, folder=self.folder)
        if files:
            (self.folder / files[0]).write_text(block.code, encoding="utf-8")
        elif block.language in RUN and "skip" not in needs:
            if block.language == "python":
                needs.append("python")
            if missing := [need for need in needs if not self.features[need]]:
                self.skips.append(f"Skipped: {self.page.name}:{block.line} (needs {' and '.join(missing)})")
            else:
                self.try_block(block)

    def try_block(self, block: Block) -> None:
        if block.language == "sh":
            run("bash", "-euo", "pipefail", "-c", shrink(block.code), folder=self.folder)
        elif block.language != "python":
            source = self.folder / f"line_{block.line}.{block.language}"
            source.write_text(whole_program(block.code), encoding="utf-8")
            compile_program(source, source.with_suffix(""))
            run(source.with_suffix(""), folder=self.folder)
        else:
            # Each line keeps its number, so a traceback points into the page.
            self.python_lines += [""] * (block.line - len(self.python_lines)) + block.code.splitlines()
        self.num_run += 1

    def finish(self) -> None:
        if self.python and self.python_lines:
            script = self.folder / f"{self.page.name}.py"
            script.write_text("\n".join(self.python_lines), encoding="utf-8")
            run(self.python, script, folder=self.folder)


def anchors_of(page: Path) -> set[str]:
    headings = re.findall(r"^#+ (.*)$", FENCE.sub("", page.read_text(encoding="utf-8")), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def broken_links(page: Path) -> Iterator[str]:
    prose = re.sub(r"`[^`\n]*`", "", FENCE.sub("", page.read_text(encoding="utf-8")))
    for link in re.findall(r"\]\(([^):\s]+)\)", prose):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors_of(target)):
            yield f"{page}: the link {link} leads nowhere"


def install(build: Path, home: Path) -> None:
    """Installs in ~/.local of a new home, which also keeps the examples away from the user's own files."""
    for name in [name for name in os.environ if name.startswith("XDG_")]:
        del os.environ[name]
    for part in ("Runtime", "Development"):
        command = ["cmake", "--install", str(build), "--prefix", "/.local", "--component", part]
        run("env", f"DESTDIR={home}", *command, folder=home)
    prefix = home / ".local"
    os.environ.update(LENIENT_MPI, HOME=str(home))
    os.environ["PATH"] = f"{prefix / 'bin'}{os.pathsep}{os.environ['PATH']}"
    os.environ["PKG_CONFIG_PATH"] = str(next(prefix.rglob("QuEST.pc")).parent)
    compile_program(ROOT / "examples/min_example.c", home / "my_program")


def find_features(home: Path) -> dict[str, bool]:
    report = json.loads(run("quest", "env", "--json", folder=home))
    return {"skip": False, "mpi": report["build"]["mpi"], "gpu": report["deployment"]["device"] == "gpu"}


def faults_of(reader: Reader) -> Iterator[str]:
    yield from broken_links(reader.page)
    for block in blocks_of(reader.page):
        try:
            reader.read(block)
        except (ExampleError, subprocess.TimeoutExpired) as error:
            yield f"{reader.page}:{block.line}: {error}"
    try:
        reader.finish()
    except (ExampleError, subprocess.TimeoutExpired) as error:
        yield f"{reader.page}: Python: {error}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="a build folder with the library and the command")
    parser.add_argument("pages", nargs="*", type=Path, help="by default, the README and docs/*.md")
    parser.add_argument("--python", help="an interpreter that can import warpquest; without one, Python is skipped")
    parser.add_argument("--gpu", action="store_true", help="try only the pages with GPU examples, or exit with 77")
    options = parser.parse_args()
    pages = options.pages or [*ROOT.glob("README.md"), *sorted(ROOT.glob("docs/*.md"))]
    if options.gpu:
        pages = [page for page in pages if any("gpu" in block.marks for block in blocks_of(page))]

    faults: list[str] = []
    skips: list[str] = []
    num_run = 0
    with tempfile.TemporaryDirectory() as name:
        home = Path(name)
        install(options.build.resolve(), home)
        features = find_features(home) | {"python": options.python is not None}
        if not features["gpu"] and os.environ.get("QUEST_TESTS_REQUIRE_GPU", "0") != "0":
            print("QUEST_TESTS_REQUIRE_GPU is set, but this build finds no GPU.")
            return 1
        if not features["gpu"] and options.gpu:
            print("Skipped: there is no GPU.")
            return EXIT_SKIPPED
        for index, page in enumerate(pages):
            reader = Reader(page, home / f"page_{index}", features, options.python)
            faults += faults_of(reader)
            skips += reader.skips
            num_run += reader.num_run
            print(f"{page.name}: ran {reader.num_run}", flush=True)
    print(*skips, *faults, f"Examples that ran: {num_run}. Skipped: {len(skips)}. Faults: {len(faults)}.", sep="\n")
    return 1 if faults or num_run == 0 else 0


if __name__ == "__main__":
    sys.exit(main())
