import math
import os
from collections.abc import Iterator

import pytest
import warpquest as wq
from warpquest._outline import Outline

# JAX would take most of a GPU's memory as soon as it starts.
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")


def pytest_report_header() -> str:
    return f"warpquest {wq.__version__}: {wq.environment()}"


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "gpu: needs a GPU, and is skipped without one")
    if os.environ.get("QUEST_TESTS_REQUIRE_GPU", "0") != "0" and not wq.environment().has_gpu:
        raise pytest.UsageError("QUEST_TESTS_REQUIRE_GPU is set, but this build finds no GPU.")


def pytest_runtest_setup(item: pytest.Item) -> None:
    if item.get_closest_marker("gpu") and not wq.environment().has_gpu:
        pytest.skip("there is no GPU")


@pytest.fixture(params=["cpu", pytest.param("gpu", marks=pytest.mark.gpu)])
def device(request: pytest.FixtureRequest) -> Iterator[str]:
    """Each device, with tiles so small that a few qubits need several passes."""
    with wq.settings.override(cpu_tile_qubits=5, gpu_tile_qubits=5):
        yield request.param


@pytest.fixture
def runs(monkeypatch: pytest.MonkeyPatch) -> list[int]:
    """The number of sets in each batch that PennyLane's or Cirq's front end runs."""
    sizes, run = [], Outline.run
    monkeypatch.setattr(
        Outline, "run", lambda self, rows, *a, **k: sizes.append(math.prod(rows.shape[:-1])) or run(self, rows, *a, **k)
    )
    return sizes
