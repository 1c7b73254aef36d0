"""A plugin of pytest that runs another project's tests with every call offered to the drop-in."""

from typing import Any

import gpu_arrow_strings as gas


def pytest_configure() -> None:
    gas.install(min_bytes=0)


def pytest_terminal_summary(terminalreporter: Any) -> None:
    terminalreporter.write_line(str(gas.report()))
