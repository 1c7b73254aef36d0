"""Runs a program as `python` would, with the drop-in installed."""

from __future__ import annotations

import atexit
import builtins
import os
import pkgutil
import runpy
import sys
from importlib.machinery import SourceFileLoader, SourcelessFileLoader
from types import ModuleType, TracebackType
from typing import NoReturn

from . import install, report

USAGE = """\
usage: python -m gpu_arrow_strings [--report] (script.py | -m module) [argument ...]

Runs a program with the drop-in for pandas and Polars installed.

  --report  at the end, print to stderr which calls were taken, and why the others were left"""

# What the interpreter itself calls. The public functions of `runpy` take the program's module away
# when its last line has run, while its threads and exit handlers may still need it.
run_module_as_main = runpy._run_module_as_main  # type: ignore[attr-defined]


def refuse(message: str) -> NoReturn:
    print(message, file=sys.stderr)
    raise SystemExit(2)


def run_path(path: str, program: ModuleType) -> None:
    whole_path = os.path.join(os.getcwd(), path)
    has_working_folder = not (sys.flags.isolated or getattr(sys.flags, "safe_path", False))
    if has_working_folder:
        del sys.path[0]
    if pkgutil.get_importer(whole_path) is not None:  # A folder or a zip file.
        sys.path.insert(0, whole_path)
        run_module_as_main("__main__", alter_argv=False)
        return
    if has_working_folder:
        sys.path.insert(0, os.path.dirname(os.path.realpath(path)))
    is_compiled = path.endswith(".pyc")
    loader = (SourcelessFileLoader if is_compiled else SourceFileLoader)("__main__", whole_path)
    try:
        source = loader.get_data(whole_path)
    except OSError as error:
        cause = f"[Errno {error.errno}] {error.strerror}"
        refuse(f"{sys.executable}: can't open file {whole_path!r}: {cause}")
    vars(program).update(__file__=whole_path, __cached__=None, __loader__=loader)
    code = loader.get_code("__main__") if is_compiled else None
    exec(code or compile(source, whole_path, "exec", dont_inherit=True), vars(program))


def hide_own_frames(frames: TracebackType | None) -> None:
    """For an error that is about to end the process, in whatever way Python ends it."""
    while frames is not None and frames.tb_frame.f_globals is globals():
        frames = frames.tb_next
    hook = sys.excepthook

    def show(kind: type[BaseException], error: BaseException, _: TracebackType | None) -> None:
        sys.excepthook = hook
        hook(kind, error.with_traceback(frames), frames)

    sys.excepthook = show


def main(arguments: list[str]) -> None:
    wants_report = arguments[:1] == ["--report"]
    first, *rest = arguments[wants_report:] or [""]
    if first in ("-h", "--help"):
        print(USAGE)
        return
    if first.startswith("-m") and first != "-m":
        first, rest = "-m", [first[2:], *rest]
    if not (rest if first == "-m" else first and not first.startswith("-")):
        refuse(USAGE)

    install()
    if wants_report:
        atexit.register(lambda: print(report(), file=sys.stderr))
    program = sys.modules["__main__"] = ModuleType("__main__")
    vars(program).update(__builtins__=builtins, __annotations__={})
    try:
        if first == "-m":
            sys.argv[:] = [first, *rest[1:]]
            run_module_as_main(rest[0])
        else:
            sys.argv[:] = [first, *rest]
            run_path(first, program)
    except SystemExit:
        raise
    except BaseException as error:
        hide_own_frames(error.__traceback__)
        raise


if __name__ == "__main__":
    main(sys.argv[1:])
