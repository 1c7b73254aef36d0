"""The tests run on the back end that GPU_ARROW_STRINGS_BACKEND names, real or simulated."""

import os
from collections.abc import Iterator

import pytest

import gpu_arrow_strings as gas

# Why the CPU may answer rows under a demanded GPU: no kernel can decide them.
BEYOND_KERNELS = {"work_limit", "pattern_too_large", "back_reference"}


def pytest_sessionstart() -> None:
    if os.environ.get("GPU_ARROW_STRINGS_TEST_DRIVER") == "real":
        assert gas.start_gpu() != "Simulated GPU"


def pytest_report_header() -> str:
    engine = gas.default_engine()
    card = f" on {engine.start_gpu()}" if engine.backend == "gpu" else ""
    return f"{gas.__file__}: {engine.backend}{card}"


def pytest_runtest_setup(item: pytest.Item) -> None:
    if item.get_closest_marker("gpu") and gas.default_engine().backend != "gpu":
        pytest.skip("needs GPU_ARROW_STRINGS_BACKEND=gpu")
    if item.get_closest_marker("cpu") and gas.default_engine().backend == "gpu":
        pytest.skip("tests what the CPU does")


@pytest.fixture(autouse=True)
def demanded_gpu_answers(request: pytest.FixtureRequest) -> Iterator[None]:
    """Under a demanded GPU, fails a test whose rows the CPU answered."""
    before = gas.stats().cpu_reasons
    yield
    if gas.default_engine().backend == "gpu":
        reasons = {why for why, rows in gas.stats().cpu_reasons.items() if rows != before.get(why)}
        allowed = BEYOND_KERNELS if request.node.get_closest_marker("hard_rows") else set()
        assert reasons <= allowed
