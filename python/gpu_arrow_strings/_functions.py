"""The functions of the catalogue. `python/write_stubs.py` writes their stubs."""

from ._call import function_of
from ._catalogue import ENTRIES

__all__ = list(ENTRIES)
globals().update({name: function_of(name) for name in ENTRIES})
