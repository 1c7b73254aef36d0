"""The package as it is installed: what it needs, offers and exports."""

import ctypes
import doctest
import re
from pathlib import Path

import pytest
from kinds import polars
from manual import ROOT, examples_in
from processes import run_script

import gpu_arrow_strings as gas
from gpu_arrow_strings import _native
from gpu_arrow_strings._libraries.versions import OLDEST


def test_it_works_with_the_standard_library_alone() -> None:
    script = """
        import sys
        loaded = [name for name in ("pyarrow", "pandas", "polars", "cudf") if name in sys.modules]
        sys.modules.update(dict.fromkeys(["numpy", "pyarrow", "pandas", "polars", "cudf"]))
        a = gas.col("a")
        table = gas.select({"a": ["x", "y"]}, where=a > "x", a=gas.to_upper(a))
        print(loaded, table, gas.split(gas.upload(["a b"]), " ").download())
    """
    assert run_script(script) == "[] {'a': ['Y']} [['a', 'b']]"


def test_pandas_works_without_pyarrow() -> None:
    script = """
        import sys
        sys.modules["pyarrow"] = None
        import pandas
        rows, a = pandas.Series(["x y", None, "z"], [7, 8, 9], name="a"), gas.col("a")
        print(gas.to_upper(rows).dtype == rows.dtype, gas.contains(rows, "x").dtype)
        kept = gas.select(rows.to_frame(), where=gas.contains(a, " "), b=gas.split(a, " "))
        print(kept.to_dict())
    """
    assert run_script(script) == "True boolean\n{'b': {7: ['x', 'y']}}"


def test_pandas_loses_nothing_without_pyarrow() -> None:
    script = """
        import sys
        sys.modules["pyarrow"] = None
        import pandas as pd, pytest
        print(gas.is_null(gas.div(pd.Series([0, None], dtype="Int8"), 0)).tolist())
        print(gas.gt_eq(pd.Series([0.7], dtype="float32"), 0.7).tolist())
        times = pd.Series([pd.Timestamp(1, tz="Asia/Tokyo"), None])
        for rows in (times, pd.Series([2**53 + 1, None], dtype="Int64")):
            pd.testing.assert_series_equal(gas.upload(rows).download(), rows)
        levels = pd.Series(pd.Categorical(["b", "a", None], ["b", "a"], ordered=True))
        print(gas.upload(levels).to_list())
        for rows in (levels, pd.Series([pd.Period("2024-01")])):
            pytest.raises(TypeError, gas.select, rows.to_frame("a"), where=gas.col("a") > "a")
    """
    assert run_script(script) == "[False, True]\n[True]\n['b', 'a', None]"


def test_the_extension_exports_no_function_of_the_driver() -> None:
    """An exported forwarder would be passed over once a library loads the driver globally."""
    names = set(re.findall(rb"(?=(cu[A-Z][A-Za-z0-9_]+))", Path(_native.__file__).read_bytes()))
    extension = ctypes.CDLL(_native.__file__)
    # Names lie end to end in the file, so each start and each end is tried.
    prefixes = {name[:end].decode() for name in names for end in range(3, len(name) + 1)}
    assert {"cuInit", "cuLaunchKernel"} <= prefixes
    assert hasattr(extension, "PyInit__native")
    assert [name for name in prefixes if hasattr(extension, name)] == []


def test_the_example_in_the_docstring_holds() -> None:
    outcome = doctest.testmod(gas)
    assert (outcome.failed, outcome.attempted > 0) == (0, True)


def test_the_examples_in_the_manual_run_and_give_what_they_say() -> None:
    polars()
    source = examples_in("docs/python.md")
    claim = re.compile(r"^(\S.*?)  # (\[.*\]|\{.*\}|True).*$", re.M)
    checked, claims = claim.subn(r"assert \1 == \2", source)
    assert claims >= 5
    exec(checked, {})


@pytest.mark.parametrize("page", ["README.md", "docs/curation.md", "docs/guides/curating.md"])
def test_the_examples_of_a_page_hold(page: str) -> None:
    polars()
    pytest.importorskip("pyarrow")
    pytest.importorskip("pandas")
    source = examples_in(page, without="pyspark")
    assert "assert " in source
    # In a process of its own, since a page may install the drop-in.
    run_script(source)


@pytest.mark.parametrize(
    ("package", "old", "call"),
    [
        ("pyarrow", "15.0.2", "gas.to_upper(pyarrow.array(['a']))"),
        ("pyarrow", "15.0.2", "import pandas; gas.to_upper(pandas.Series(['a']))"),
        ("pandas", "1.5.3", "gas.select(pandas.DataFrame({'a': ['a']}))"),
        ("polars", "1.35.2", "gas.to_upper(polars.Series(['a']))"),
    ],
)
@pytest.mark.cpu
def test_an_old_library_is_refused_by_name(package: str, old: str, call: str) -> None:
    pytest.importorskip(package)
    script = f"""
        import pandas, {package}
        {package}.__version__ = "{old}"
        try:
            {call}
        except ImportError as error:
            print(error)
    """
    assert re.search(rf"needs {package} \d+\.\d+ or later, and this is {old}", run_script(script))


def test_the_oldest_versions_are_those_that_are_stated_and_tested() -> None:
    manual, checks = ((ROOT / name).read_text("utf-8") for name in ("docs/python.md", ".ci/python"))
    for package, (major, minor) in OLDEST.items():
        assert f"{package} {major}.{minor}" in manual.lower()
        assert f"{package}=={major}.{minor}." in checks
