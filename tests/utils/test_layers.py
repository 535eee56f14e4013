"""Tests .ci/layers.py on small made-up repositories."""

import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

CHECKER = Path(__file__).resolve().parents[2] / ".ci/layers.py"


def check(includes: dict[str, str]) -> subprocess.CompletedProcess[str]:
    """Runs the checker on a repository in which each of these files of quest/src includes one header."""
    with tempfile.TemporaryDirectory() as root:
        for name, header in includes.items():
            file = Path(root, "quest/src", name)
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(f"#include {header}\n")
        return subprocess.run([sys.executable, CHECKER, root], capture_output=True, text=True, check=False)


class Layers(unittest.TestCase):
    def assert_fault(self, includes: dict[str, str], words: str) -> None:
        result = check(includes)
        self.assertIn(words, result.stdout)
        self.assertEqual(result.returncode, 1)

    def test_downward_includes_pass(self) -> None:
        result = check({"api/a.cpp": '"io/b.hpp"', "io/b.hpp": '"core/base/c.hpp"', "comm/d.cpp": "<mpi.h>"})
        self.assertEqual((result.returncode, result.stdout), (0, "The layers have 0 faults.\n"))

    def test_an_upward_include_fails(self) -> None:
        self.assert_fault({"core/base/a.cpp": '"io/b.hpp"'}, "a.cpp includes io/b.hpp, but io is not below core/base")

    def test_a_circle_within_one_layer_fails(self) -> None:
        circle = {"gpu/a/f.hpp": '"gpu/b/f.hpp"', "gpu/b/f.hpp": '"gpu/c/f.hpp"', "gpu/c/f.hpp": '"gpu/a/f.hpp"'}
        self.assert_fault(circle, "include each other in a circle")

    def test_only_the_owner_of_a_header_may_include_it(self) -> None:
        self.assert_fault({"io/a.cpp": "<mpi.h>"}, "only comm may")
        self.assert_fault({"io/a.cpp": '"gpu/b.hpp"'}, "a back end is reached through core/backend")
        self.assert_fault({"io/a.cpp": '"quest/include/quest.h"'}, "only api and its clients may")

    def test_the_command_and_python_see_only_the_public_headers(self) -> None:
        self.assert_fault({"cli/a.cpp": '"core/base/b.hpp"'}, "the command sees only")
        self.assert_fault({"../../python/src/a.cpp": '"core/base/b.hpp"'}, "Python sees only")

    def test_a_new_folder_needs_a_layer(self) -> None:
        self.assert_fault({"extras/a.cpp": "<vector>"}, "extras/a.cpp is in no layer")


if __name__ == "__main__":
    unittest.main()
