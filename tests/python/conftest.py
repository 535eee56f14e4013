import os
from collections.abc import Iterator

import pytest
import warpquest as wq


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
