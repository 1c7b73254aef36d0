"""The oldest versions of other libraries that work. `.ci/python` tests them."""

from __future__ import annotations

import re
import sys
from collections.abc import Callable
from functools import cache

OLDEST = {"pyarrow": (16, 0), "pandas": (2, 0), "polars": (1, 36)}


def refuse_if_old(package: str) -> None:
    """For a package that has been imported. A build with no release number passes."""
    if package not in OLDEST:
        return
    version = getattr(sys.modules.get(package), "__version__", "")
    release = re.match(r"(\d+)\.(\d+)", version)
    if release and (int(release[1]), int(release[2])) < OLDEST[package]:
        oldest = ".".join(map(str, OLDEST[package]))
        raise ImportError(
            f"gpu_arrow_strings needs {package} {oldest} or later, and this is {version}: "
            f"run pip install --upgrade {package}"
        )


check_version: Callable[[str], None] = cache(refuse_if_old)
