"""How worker processes share the cards of a machine. The simulated ones have 8 GiB."""

import contextlib
import os
import pickle
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

import pytest
from processes import HANG_SECONDS, run_script

import gpu_arrow_strings as gas

pytestmark = pytest.mark.gpu

SEATS = 4
WORKER = """
import pickle, sys
import gpu_arrow_strings as gas
engine = pickle.loads(bytes.fromhex(sys.argv[1]))
for _ in sys.stdin:
    try:
        engine.start_gpu()
        print(engine.upload([1]).__dlpack_device__()[1], flush=True)
    except RuntimeError:
        print(gas.to_upper(["cpu"], engine=engine)[0], flush=True)
"""
Start = Callable[..., subprocess.Popen[str]]


@pytest.fixture(autouse=True)
def simulated_cards() -> None:
    if gas.start_gpu() != "Simulated GPU":
        pytest.skip("counts on the number and the size of the simulated cards")


@pytest.fixture
def start() -> Iterator[Start]:
    """Starts a worker of Spark with an engine. It lives until its input is closed."""
    with contextlib.ExitStack() as workers:

        def worker(cards: int, backend: str = "auto", **settings: int) -> subprocess.Popen[str]:
            engine = pickle.dumps(gas.Engine(backend, **settings)).hex()
            variables = os.environ | {"SPARK_BUFFER_SIZE": "1", "SIMULATED_CARDS": str(cards)}
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
            command = [sys.executable, "-c", WORKER, engine]
            return workers.enter_context(subprocess.Popen(command, env=variables, **pipes))

        yield worker


def cards_of(*workers: subprocess.Popen[str]) -> list[str]:
    """They all start the GPU at once."""
    for worker in workers:
        print(file=worker.stdin, flush=True)
    return sorted(worker.stdout.readline().strip() for worker in workers)


def test_workers_spread_evenly_unless_they_name_a_card(start: Start) -> None:
    assert cards_of(*(start(3) for _ in range(6))) == list("001122")
    assert cards_of(start(3, ordinal=2), start(3, ordinal=2)) == list("22")
    assert cards_of(start(3), start(3)) == list("01")


def test_a_full_card_takes_a_worker_only_when_another_has_ended(start: Start) -> None:
    seated, late = [start(1) for _ in range(SEATS)], start(1)
    assert cards_of(*seated) == ["0"] * SEATS
    assert cards_of(late) == ["CPU"]
    seated[0].kill()
    seated[0].wait(HANG_SECONDS)
    assert cards_of(late) == ["0"]
    assert cards_of(start(1, "gpu"), start(1, device_memory_limit=1 << 20)) == ["0", "0"]


@pytest.mark.parametrize("variable", ["SPARK_BUFFER_SIZE", "RAY_RAYLET_PID", "NO_WORKER"])
def test_only_a_worker_leaves_card_0_and_only_for_host_columns(start: Start, variable: str) -> None:
    script = """
        import pickle
        query = pickle.loads(pickle.dumps(gas.Query(a=gas.to_upper(gas.col("a")))))
        query({"a": ["x"]}), gas.to_upper(["y"])
        uploads = gas.default_engine().upload([1]), gas.upload([1])
        print(gas.stats().gpu_rows, [own.__dlpack_device__()[1] for own in uploads])
    """
    assert cards_of(start(2)) == ["0"]
    cards = [0, 0] if variable == "NO_WORKER" else [1, 0]
    assert run_script(script, **{variable: "1"}) == f"2 {cards}"


def test_the_processes_of_a_pool_spread_once_they_are_given_a_query(tmp_path: Path) -> None:
    (tmp_path / "pool.py").write_text("""
import multiprocessing
import gpu_arrow_strings as gas

def work(query, together, cards):
    assert query({"a": ["x"]}) == {"a": ["X"]} and gas.stats().gpu_rows == 1
    cards.put(gas.default_engine().upload([1]).__dlpack_device__()[1])
    together.wait()

if __name__ == "__main__":
    context = multiprocessing.get_context("spawn")
    arguments = gas.Query(a=gas.to_upper(gas.col("a"))), context.Barrier(2), context.Queue()
    for _ in range(2):
        context.Process(target=work, args=arguments, daemon=True).start()
    print(sorted(arguments[2].get(timeout=60) for _ in range(2)))
""")
    command = [sys.executable, tmp_path / "pool.py"]
    assert subprocess.check_output(command, text=True, timeout=HANG_SECONDS) == "[0, 1]\n"


@pytest.mark.parametrize(("limit", "cap"), [(None, 1 << 30), (3 << 29, 3 << 29)])
def test_a_worker_holds_no_more_than_its_cap(limit: int | None, cap: int) -> None:
    script = f"""
        import pickle
        engine = pickle.loads(pickle.dumps(gas.Engine(device_memory_limit={limit})))
        try:
            gas.pad(engine.upload(["a"] * 1900), 1 << 20)
        except RuntimeError as error:
            print(error)
    """
    assert f"device_memory_limit of {cap} bytes" in run_script(script, SPARK_BUFFER_SIZE="1")
