"""String functions for pyarrow, pandas, Polars and cuDF, on an NVIDIA GPU or the CPU.

>>> import gpu_arrow_strings as gas
>>> gas.regexp_replace(["room 101", None], r"\\d+", "#")
['room #', None]
>>> table, line = {"line": ["OK", "ERROR 1"]}, gas.col("line")
>>> gas.select(table, where=gas.contains(line, "ERROR"), n=gas.char_length(line))
{'n': [7]}
"""

from . import _functions, curation
from ._call import filter, upload
from ._columns import DeviceArray, Expr, HostArray, col, lit
from ._engine import Engine, Stats, default_engine, start_gpu, stats
from ._errors import DivisionByZeroError, OptionError
from ._functions import *  # noqa: F403
from ._hosts import install, report, uninstall
from ._hosts.reports import Report
from ._native import VERSION
from ._patterns import Regex, RegexSet, StringSet
from ._query import Query, explain, select
from ._tokenizer import Tokenizer

__version__ = VERSION
__all__ = [
    "DeviceArray",
    "DivisionByZeroError",
    "Engine",
    "Expr",
    "HostArray",
    "OptionError",
    "Query",
    "Regex",
    "RegexSet",
    "Report",
    "Stats",
    "StringSet",
    "Tokenizer",
    "col",
    "curation",
    "default_engine",
    "explain",
    "filter",
    "install",
    "lit",
    "report",
    "select",
    "start_gpu",
    "stats",
    "uninstall",
    "upload",
]
__all__ += _functions.__all__
