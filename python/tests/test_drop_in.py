"""Installing the drop-in, its report, and running a program under it."""

import os
import subprocess
import sys
from pathlib import Path
from typing import Any

import pandas as pd
import pytest
from manual import examples_in
from pandas_samples import IS_TESTED, needs_tested_pandas
from processes import HANG_SECONDS, run_script

import gpu_arrow_strings as gas

pytestmark = pytest.mark.cpu

CALL = "pandas.Series(['a b'], dtype='string[pyarrow]').str.count(r'\\s')"
PROGRAM = """\
import atexit, pickle, sys
class Own: pass
print(sys.argv, sys.path[:2], __name__, __file__, __spec__ and __spec__.name, sorted(globals()))
atexit.register(lambda: print(type(pickle.loads(pickle.dumps(Own())))))
def end():
    exec(sys.argv[1])
end()
"""


def test_neither_importing_nor_installing_imports_a_library() -> None:
    script = """
        import sys
        before = list(sys.meta_path)
        assert not any("gpu_arrow_strings" in type(own).__module__ for own in before)
        gas.install()
        import importlib.util
        assert importlib.util.find_spec("pandas").submodule_search_locations
        gas.uninstall()
        print({"numpy", "pandas", "polars", "pyarrow"} & set(sys.modules), sys.meta_path == before)
        print(gas.report())
    """
    assert run_script(script) == "set() True\nThe drop-in has seen no call."


@needs_tested_pandas
def test_a_library_that_is_imported_later_is_patched_and_no_other_is_imported() -> None:
    script = f"""
        import sys
        gas.install(min_bytes=0)
        import pandas.api.types
        {CALL}
        print(gas.report().taken, "polars" in sys.modules, type(pandas.__spec__.loader).__name__)
    """
    assert run_script(script) == "1 False SourceFileLoader"


@needs_tested_pandas
def test_pandas_without_pyarrow_works_as_before() -> None:
    script = """
        import sys
        sys.modules["pyarrow"] = None
        gas.install(min_bytes=0)
        import pandas
        print(pandas.Series(["a b"]).str.count(" ").tolist(), gas.report().taken)
    """
    assert run_script(script) == "[1] 0"


def test_an_untested_version_is_left_alone_with_one_warning() -> None:
    script = f"""
        import warnings, pandas
        if {IS_TESTED}:
            pandas.__version__ = "3.99.0"
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            gas.install(min_bytes=0), gas.install(min_bytes=0), gas.uninstall(), gas.install()
        {CALL}
        [warning] = caught
        assert f"leaves pandas alone: this is pandas {{pandas.__version__}}" in str(warning.message)
        print(warning.filename, gas.report().calls, list(gas.report().left_alone))
    """
    assert run_script(script) == "<string> () ['pandas']"


@needs_tested_pandas
def test_installing_twice_patches_once_and_uninstalling_undoes_it() -> None:
    owners = {*pd.arrays.ArrowStringArray.__mro__, pd.Series.str}
    before, rows = {own: dict(vars(own)) for own in owners}, pd.Series(["a b"])
    engine = gas.Engine("cpu")
    try:
        gas.install()
        gas.install()
        rows.str.count(r"\s")
        gas.install(engine=engine, min_bytes=0)
        rows.str.count(r"\s")
        assert {own: dict(vars(own)) for own in owners} != before
    finally:
        gas.uninstall()
    rows.str.count(r"\s")
    assert {own: dict(vars(own)) for own in owners} == before
    assert (gas.report().taken, gas.report().left, engine.stats().cpu_rows) == (1, 1, 1)
    assert str(gas.report()).splitlines() == [
        "library  call       times  outcome",
        "pandas   str.count      1  taken",
        "pandas   str.count      1  left: the input is small",
    ]


@pytest.mark.parametrize("setting", [{"engine": "cpu"}, {"min_bytes": -1}, {"min_bytes": "1"}])
def test_a_bad_setting_is_refused_by_name(setting: dict[str, Any]) -> None:
    with pytest.raises(gas.OptionError, match=next(iter(setting))):
        gas.install(**setting)


def run_python(folder: Path, *arguments: str) -> tuple[int, str, str]:
    package = str(Path(gas.__file__).parents[1])
    done = subprocess.run(
        [sys.executable, *arguments],
        cwd=folder,
        env=os.environ | {"PYTHONPATH": package},
        capture_output=True,
        text=True,
        timeout=HANG_SECONDS,
    )
    return done.returncode, done.stdout, done.stderr


@pytest.mark.parametrize(
    "arguments",
    [
        ["app/job.py", "pass", "--report", "-m"],
        ["app/job.py", "sys.exit(3)"],
        ["app/job.py", "raise ValueError('no') from KeyError()"],
        ["app/job.py", "raise KeyboardInterrupt"],
        ["-m", "app.job", "1 / 0", "-h"],
        ["-m", "app", "sys.exit('why')"],
        ["app", "pass"],
        ["bad.py"],
        ["missing.py"],
        ["-m", "missing"],
    ],
    ids=" ".join,
)
def test_a_program_runs_as_under_python_itself(tmp_path: Path, arguments: list[str]) -> None:
    (tmp_path / "app").mkdir()
    for name, source in {
        "app/job.py": PROGRAM,
        "app/__main__.py": PROGRAM,
        "bad.py": "x = = 1\n",
    }.items():
        (tmp_path / name).write_text(source)
    ours = run_python(tmp_path, "-m", "gpu_arrow_strings", *arguments)
    assert ours == run_python(tmp_path, *arguments)


def test_the_runner_says_how_to_use_it(tmp_path: Path) -> None:
    code, _, errors = run_python(tmp_path, "-m", "gpu_arrow_strings", "--report")
    assert (code, errors[:6]) == (2, "usage:")


@needs_tested_pandas
def test_the_runner_installs_the_drop_in_and_reports(tmp_path: Path) -> None:
    (tmp_path / "job.py").write_text(f"import pandas; print({CALL}[0])")
    code, output, errors = run_python(tmp_path, "-m", "gpu_arrow_strings", "--report", "job.py")
    assert (code, output) == (0, "1\n")
    assert errors.endswith("pandas   str.count      1  left: the input is small\n")


@needs_tested_pandas
def test_the_guide_runs_and_reaches_us() -> None:
    source = examples_in("docs/guides/existing-code.md")
    # A debug build may lose to pandas, and must still be offered the call.
    assert "pandas   str.extract" in run_script(source)


def test_pyarrow_may_be_what_imports_pandas() -> None:
    assert run_script("gas.install(); import pyarrow; print(pyarrow.array([1]).sum())") == "1"
