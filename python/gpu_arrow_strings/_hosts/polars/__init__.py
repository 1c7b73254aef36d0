"""The drop-in for Polars.

`methods` notes the steps of a query. A `stage` is a run of them, which becomes one node of the plan
where that is `worth` it. That node runs a `program`, which `translation` helps to write.
"""

from __future__ import annotations

from ..host import Host

TESTED = {(2, 2)}


def patch(host: Host) -> None:
    # The other modules import parts of Polars that only the tested versions have.
    from .methods import patch_methods

    patch_methods(host)
