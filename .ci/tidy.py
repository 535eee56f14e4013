#!/usr/bin/env python3
"""Runs clang-tidy on the repository's C and C++ files, except those whose exact inputs have passed before."""

import argparse
import functools
import hashlib
import json
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


@dataclass(frozen=True)
class Command:
    """How a file is compiled, less the names of its input and output."""

    compiler: str
    flags: list[str]
    directory: str


def output_of(*command: str | Path, cwd: str | Path = ROOT) -> str:
    return subprocess.run(command, cwd=cwd, check=True, stdout=subprocess.PIPE, text=True).stdout


def repository_files(*patterns: str) -> list[Path]:
    names = output_of("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", *patterns)
    return [ROOT / name for name in names.split("\0") if name]


def read_commands(builds: list[Path]) -> dict[Path, Command]:
    """Where several builds compile a file, the first one's command is taken."""
    commands: dict[Path, Command] = {}
    for build in builds:
        for entry in json.loads((build / "compile_commands.json").read_text()):
            words = shlex.split(entry["command"])
            command = Command(words[0], words[1 : words.index("-o")], entry["directory"])
            commands.setdefault(Path(entry["file"]).resolve(), command)
    return commands


def command_for(file: Path, commands: dict[Path, Command]) -> Command:
    """A file of another CMake project, such as a fuzzer, borrows the command of the nearest that sees the API."""
    api = f"-I{ROOT}/quest/include"
    kin = (other for other in commands if other.suffix == file.suffix and api in commands[other].flags)
    return commands[max(kin, key=lambda other: len(Path(os.path.commonpath([file, other])).parts))]


@functools.cache
def content_hash(file: Path) -> str:
    return hashlib.sha256(file.read_bytes()).hexdigest()


@functools.cache
def tool_fingerprint() -> str:
    rules = [Path(__file__), *repository_files("*.clang-tidy")]
    return output_of("clang-tidy", "--version") + "".join(map(content_hash, rules))


def fingerprint(file: Path, command: Command) -> str:
    """Covers the tool, its rules, the flags and every included file, but not where the repository lies."""
    rule = output_of(command.compiler, *command.flags, "-M", file, cwd=command.directory)
    inputs = [Path(command.directory, name) for name in shlex.split(rule.replace("\\\n", " "))[1:]]
    text = "\n".join([tool_fingerprint(), str(file), *command.flags, *map(content_hash, inputs)])
    return hashlib.sha256(text.replace(str(ROOT), "").encode()).hexdigest()


def check(file: Path, command: Command, cache: Path) -> bool:
    passed = cache / fingerprint(file, command)
    if passed.exists():
        return True
    # Compiler warnings are left to the build. clang-tidy comes without omp.h, so it borrows the compiler's.
    headers = output_of(command.compiler, "-print-file-name=include").strip()
    arguments = ["clang-tidy", "--quiet", str(file), "--", *command.flags, "-w", "-idirafter", headers]
    result = subprocess.run(arguments, cwd=command.directory, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        print(result.stdout + result.stderr, flush=True)
        return False
    passed.touch()
    return True


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("builds", nargs="+", type=Path, help="folders that hold a compile_commands.json")
    parser.add_argument("--cache", type=Path, required=True, help="the folder that remembers what has passed")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--only", nargs="+", default=["."], help="check just these files or folders")
    options = parser.parse_args()
    options.cache.mkdir(parents=True, exist_ok=True)

    commands = read_commands(options.builds)
    files = [file for file in repository_files(*options.only) if file.suffix in (".c", ".cpp")]
    unbuilt = [file for file in files if file not in commands and file.is_relative_to(ROOT / "quest/src/gpu")]
    if unbuilt:
        print(f"Skipping {len(unbuilt)} GPU files that none of these builds compiles.")
    files = [file for file in files if file not in unbuilt]
    with ThreadPoolExecutor(options.jobs) as pool:
        results = list(pool.map(lambda file: check(file, command_for(file, commands), options.cache), files))
    print(f"clang-tidy passed {sum(results)} of {len(files)} files.")
    return 0 if results and all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
