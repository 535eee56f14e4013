"""Starts the `quest` program that the wheel carries. It stands outside the package so as not to import NumPy."""

import os
import signal
import sys
from importlib.util import find_spec
from pathlib import Path


def main() -> None:
    package = find_spec("warpquest")
    folders = package.submodule_search_locations if package else None
    for folder in folders or []:
        program = Path(folder, "bin", "quest")
        if program.is_file():
            # Python ignores these signals, and the program would inherit that.
            for number in (signal.SIGPIPE, signal.SIGXFSZ):
                signal.signal(number, signal.SIG_DFL)
            os.execv(program, ["quest", *sys.argv[1:]])
    sys.exit("quest: the package warpquest holds no bin/quest. Install it again.")
