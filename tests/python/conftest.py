from collections.abc import Iterator

import pytest
import warpquest as wq


def pytest_report_header() -> str:
    return f"warpquest {wq.__version__}: {wq.environment()}"


@pytest.fixture(params=["cpu", "gpu"] if wq.environment().has_gpu else ["cpu"])
def device(request: pytest.FixtureRequest) -> Iterator[str]:
    """Each device, with tiles so small that a few qubits need several passes."""
    with wq.settings.override(cpu_tile_qubits=5, gpu_tile_qubits=5):
        yield request.param
