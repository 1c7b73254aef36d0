"""The drop-in for pandas: the regex methods of the strings that Arrow holds."""

from __future__ import annotations

import importlib

from ..host import Host

TESTED = {(3, 1)}


def patch(host: Host) -> None:
    # Without pyarrow, all of pandas' strings are Python's objects, and there is nothing to take.
    if importlib.import_module("pandas.compat").HAS_PYARROW:
        from . import accessor, on_re, on_re2, race, scans

        race.warm_up()
        for part in (accessor, on_re, on_re2, scans):
            part.patch(host)
