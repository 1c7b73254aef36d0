"""The GIL, threads, Ctrl-C and fork."""

import re
from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa
import pytest
from processes import run_script
from samples import sample

import gpu_arrow_strings as gas


@pytest.mark.parametrize(
    "call",
    [
        "gas.regexp_count(rows, 'a+')",
        "gas.select({'a': rows}, n=gas.char_length(gas.col('a')))",
        "gas.to_upper(uploaded)",
        "gas.Regex(r'\\w{20}')",
    ],
)
def test_another_thread_runs_during_work(call: str) -> None:
    """With so long an interval, the other thread gets the GIL only if the call lets go of it."""
    script = f"""
        import sys, threading
        rows, go, ran = ["a b" * 100] * 100, threading.Event(), []
        uploaded = gas.upload(rows)
        sys.setswitchinterval(1000)
        threading.Thread(target=lambda: ran.append(go.wait())).start()
        go.set()
        for _ in range(5000):
            {call}
            if ran:
                break
        print(ran)
    """
    assert run_script(script) == "[True]"


def test_threads_share_an_engine_a_pattern_and_columns() -> None:
    rows, digits = sample(8), gas.Regex(r"\d+")
    column, uploaded = pa.array(rows), gas.upload(rows)

    def work(number: int) -> list[str | None]:
        source = [column, uploaded, rows][number % 3]
        return pa.array(gas.regexp_replace(source, digits, str(number))).to_pylist()

    with ThreadPoolExecutor(8) as pool:
        results = list(pool.map(work, range(48)))
    assert results == [[row and re.sub(r"\d+", str(n), row) for row in rows] for n in range(48)]


@pytest.mark.parametrize(
    "call",
    [
        "gas.regexp_count(rows, slow, engine=engine)",
        "gas.select({'a': rows}, n=gas.regexp_count(gas.col('a'), slow), engine=engine)",
        "gas.regexp_count(uploaded, slow)",
    ],
)
@pytest.mark.parametrize("threads", [1, 2])
def test_ctrl_c_ends_a_call_before_its_last_row(call: str, threads: int) -> None:
    """Counting these matches is quadratic in a row's length, so the whole call takes minutes."""
    script = f"""
        import os, signal, threading, pyarrow
        signal.signal(signal.SIGINT, signal.default_int_handler)
        engine, slow = gas.Engine("cpu", cpu_threads={threads}), gas.Regex(".*[^A-Z]|[A-Z]")
        rows = pyarrow.repeat("A" * 400, 250_000)
        uploaded = engine.upload(rows)
        threading.Timer(0.5, os.kill, [os.getpid(), signal.SIGINT]).start()
        try:
            {call}
        except KeyboardInterrupt:
            print(engine.stats().cpu_rows < len(rows), gas.to_upper(["a"], engine=engine))
    """
    assert run_script(script) == "True ['A']"


def test_the_interpreter_exits_while_a_daemon_thread_works() -> None:
    script = """
        import threading
        rows, started = ["a b" * 100] * 100, threading.Event()
        def work():
            while gas.regexp_count(rows, "a+"):
                started.set()
        threading.Thread(target=work, daemon=True).start()
        print(started.wait())
    """
    assert run_script(script) == "True"


def test_a_forked_worker_is_right_after_its_parent_used_threads_and_the_gpu() -> None:
    script = """
        import multiprocessing
        rows = ["straße " * 100] * 3000
        expected = [row.upper() for row in rows]
        uploaded = gas.upload(rows[:9])
        def work(_):
            results = gas.to_upper(rows), gas.to_upper(uploaded).download()
            return results == (expected, expected[:9])
        print(work(0))
        with multiprocessing.get_context("fork").Pool(2) as pool:
            print(pool.map(work, range(2)), work(0))
    """
    assert run_script(script, GPU_ARROW_STRINGS_BACKEND="auto") == "True\n[True, True] True"


@pytest.mark.gpu
def test_a_forked_worker_that_demands_its_parents_gpu_gets_an_error() -> None:
    script = """
        import multiprocessing
        gas.to_upper(["a"])
        with multiprocessing.get_context("fork").Pool(1) as pool:
            try:
                pool.apply(gas.to_upper, [["a"]])
            except RuntimeError as error:
                print(error)
    """
    assert "forked" in run_script(script)


@pytest.mark.cpu
def test_ctrl_c_ends_the_search_of_one_slow_row() -> None:
    """Counting these matches is quadratic in the row's length, and would take an hour."""
    script = """
        import os, signal, threading
        signal.signal(signal.SIGINT, signal.default_int_handler)
        threading.Timer(0.2, os.kill, [os.getpid(), signal.SIGINT]).start()
        try:
            gas.regexp_count(["A" * 2_000_000], ".*[^A-Z]|[A-Z]")
        except KeyboardInterrupt:
            print("stopped")
    """
    assert run_script(script) == "stopped"


@pytest.mark.cpu
def test_a_child_that_is_forked_during_the_first_use_of_a_set_can_use_it() -> None:
    script = """
        import os, signal, threading
        words = gas.StringSet([f"word{n * 7919 % 1000003}" for n in range(100_000)])
        first_use = threading.Thread(target=gas.contains_any, args=(["a"], words))
        first_use.start()
        first_use.join(0.02)
        if (child := os.fork()) == 0:
            signal.alarm(100)
            os._exit(gas.contains_any(["a", "word0"], words) != [False, True])
        print(os.waitpid(child, 0)[1])
    """
    assert run_script(script) == "0"


@pytest.mark.cpu
@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_a_worker_takes_a_function_a_column_and_a_set_that_were_used(method: str) -> None:
    script = f"""
        import multiprocessing, pyarrow
        words = gas.StringSet(["cat"], whole_words=True)
        rows = pyarrow.array(["cat", "cats"] * 50_000)
        gas.count_any(rows, words)
        with multiprocessing.get_context("{method}").Pool(1) as pool:
            print(pool.apply(gas.count_any, (rows, words)).to_pylist() == [1, 0] * 50_000)
    """
    assert run_script(script) == "True"
