"""On a real Dask cluster of two worker processes, on loopback."""

import json
import os
import re
import signal
import socket
import sys
import threading
import time
from contextlib import contextmanager
from pathlib import Path

import dask
import numpy as np
import pytest
from chunk_cases import CASES, EPOCHS, FLAT, Y, assert_same, cut_into
from distributed import Client, LocalCluster
from distributed.comm.tcp import TCP
from sklearn.linear_model import RidgeClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import foldwise as fw
from foldwise.chunks.courier import Courier
from foldwise.chunks.dispatch import Dispatch
from foldwise.chunks.work import Decoding
from foldwise.cli import cluster as cluster_options
from foldwise.cli import main


@contextmanager
def local_client(**size):
    with (
        # Else a worker that is down 15 s after an earlier death is never started again.
        dask.config.set({"distributed.deploy.lost-worker-timeout": "1h"}),
        LocalCluster(
            **size,
            host="127.0.0.1",
            protocol="tcp",
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
            silence_logs=50,
        ) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture(scope="module")
def shared_client():
    with local_client(n_workers=2, threads_per_worker=1) as client:
        yield client


@pytest.fixture
def client(shared_client):
    shared_client.wait_for_workers(2, timeout=60)
    # A nanny gives up on a worker that is killed before it has heard of its start.
    nannies = shared_client.cluster.workers.values()
    wait_until(lambda: all(nanny.process.status.name == "running" for nanny in nannies))
    return shared_client


@pytest.fixture
def fetched(monkeypatch):
    """The chunks that workers gave. The core may not quietly run any of them again."""
    tickets, real_fetch, real_keep = [], Dispatch.fetch, Courier.keep
    results = []

    def fetch(self, ticket):
        results.append(real_fetch(self, ticket))
        tickets.append(ticket)
        return results[-1]

    def keep(self, ticket, result):
        assert self._workers is None or any(result is own for own in results)
        real_keep(self, ticket, result)

    monkeypatch.setattr(Dispatch, "fetch", fetch)
    monkeypatch.setattr(Courier, "keep", keep)
    return tickets


def counts_of_tasks(client):
    return np.array([*client.run(lambda dask_worker: dask_worker.state.executed_count).values()])


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def is_idle(client):
    tasks = client.run(lambda dask_worker: len(dask_worker.state.tasks))
    return not any(tasks.values())


def kill(client, addresses):
    for process in client.run(os.getpid, workers=addresses).values():
        os.kill(process, signal.SIGKILL)
    wait_until(lambda: not set(addresses) & set(client.nthreads()))


@pytest.mark.parametrize("kind", CASES)
def test_both_workers_share_a_run_and_give_the_single_machines_result(kind, client, fetched):
    before = counts_of_tasks(client)
    assert_same(CASES[kind](client=client), CASES[kind]())
    assert len(fetched) >= 2
    assert all(counts_of_tasks(client) > before)


@pytest.mark.parametrize("kind", ["permutations", "time", "encoding", "study"])
def test_a_worker_that_is_killed_midway_changes_nothing(kind, client, fetched, monkeypatch):
    cut_into(monkeypatch, 12)
    real, killed = Dispatch.fetch, []

    def fetch(self, ticket):
        if fetched and not killed:
            killed.append(len(fetched))
            kill(client, list(client.nthreads())[:1])
        return real(self, ticket)

    monkeypatch.setattr(Dispatch, "fetch", fetch)
    assert_same(CASES[kind](client=client), CASES[kind]())
    assert 0 < killed[0] < len(fetched)


def test_data_that_die_with_their_only_worker_are_sent_again(client, monkeypatch):
    real, holders = client.scatter, []

    def scatter(data, workers, **options):
        future = real(data, workers=workers, **options)
        holders.append(workers)
        if len(holders) == 1:
            kill(client, workers)
        return future

    monkeypatch.setattr(client, "scatter", scatter)
    assert_same(CASES["permutations"](client=client), CASES["permutations"]())
    assert len(holders) == 2


def test_the_data_are_sent_once_however_many_chunks_there_are(client, fetched, monkeypatch):
    cut_into(monkeypatch, 12)
    X = np.random.default_rng(0).standard_normal((48, 100, 200))
    real, sizes = TCP.write, []

    async def write(self, *arguments, **options):
        sizes.append(await real(self, *arguments, **options))
        return sizes[-1]

    monkeypatch.setattr(TCP, "write", write)
    cells = fw.Neighborhoods([[k, k + 1] for k in range(200)])
    fw.decode(X.reshape(48, -1), Y, over=cells, client=client)
    assert len(fetched) == 12
    # This process is both the client and the scheduler, which passes them on.
    assert 1.9 < sum(sizes) / X.nbytes < 2.2


def test_chunks_share_their_workers_threads_and_take_no_more(monkeypatch):
    real, counts = Decoding.runner, []

    def runner(self, plan):
        run = real(self, plan)
        return lambda ticket, count, poll: counts.append(count) or run(ticket, count, poll)

    monkeypatch.setattr(Decoding, "runner", runner)
    expected = CASES["permutations"]()
    with local_client(n_workers=1, threads_per_worker=4, processes=False) as client:
        for n_chunks in (1, 2, 8):
            with monkeypatch.context() as patch:
                cut_into(patch, n_chunks)
                assert_same(CASES["permutations"](client=client, n_jobs=3), expected)
    assert counts == [4] + [2] * 2 + [1] * 8


def test_a_cluster_goes_on_from_one_machines_chunks(client, fetched, monkeypatch, tmp_path):
    with monkeypatch.context() as patch:
        cut_into(patch, 8)
        expected = CASES["permutations"](checkpoint=tmp_path)
    first, second, *_ = sorted(tmp_path.iterdir())
    first.unlink()
    second.write_bytes(second.read_bytes()[:-1])
    assert_same(CASES["permutations"](client=client, checkpoint=tmp_path), expected)
    assert len(fetched) == 2
    assert_same(CASES["permutations"](client=client, checkpoint=tmp_path), expected)
    assert len(fetched) == 2


@pytest.mark.parametrize("several", [False, True])
def test_ctrl_c_stops_the_workers(several, client):
    model = make_pipeline(FunctionTransformer(lambda X: time.sleep(0.05) or X), RidgeClassifier())

    def interrupt():
        busy = lambda dask_worker: dask_worker.state.executing_count  # noqa: E731
        wait_until(lambda: all(client.run(busy).values()))
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    decode, X = (fw.decode_study, [FLAT] * 5) if several else (fw.decode, FLAT)
    signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job ignores it.
    threading.Thread(target=interrupt).start()
    with pytest.raises(KeyboardInterrupt):
        decode(X, Y, model=model, n_permutations=600, client=client)  # of over a minute
    wait_until(lambda: is_idle(client))


def test_a_models_own_error_comes_back(client):
    model = make_pipeline(FunctionTransformer(lambda X: 1 / 0), RidgeClassifier())
    with pytest.raises(ZeroDivisionError):
        fw.decode(FLAT, Y, model=model, client=client)


def test_a_participants_error_names_them(client):
    with pytest.raises(fw.InputError, match="Participant b"):
        fw.decode_study({"a": EPOCHS, "b": EPOCHS[:9]}, Y, client=client)


def test_a_model_that_cannot_travel_is_refused(client):
    lock = threading.Lock()
    model = make_pipeline(FunctionTransformer(lambda X: lock and X), RidgeClassifier())
    with pytest.raises(fw.InputError, match="cannot be sent"):
        fw.decode(FLAT, Y, model=model, client=client)


def test_a_worker_with_another_version_is_refused(client):
    def claim(version):
        __import__("foldwise").__version__ = version

    odd = list(client.nthreads())[1:]
    client.run(claim, "0.0.1", workers=odd)
    try:
        with pytest.raises(fw.InputError, match=f"{odd[0]} has foldwise 0.0.1"):
            fw.decode(FLAT, Y, client=client)
    finally:
        client.run(claim, fw.__version__, workers=odd)


@pytest.mark.parametrize("by_file", [False, True])
def test_a_command_runs_on_a_schedulers_workers(by_file, client, fetched, command, tmp_path):
    scheduler = client.scheduler.address
    if by_file:
        scheduler = tmp_path / "scheduler.json"
        scheduler.write_text(json.dumps({"type": "Scheduler", "address": client.scheduler.address}))
    assert main([*command, "--scheduler", str(scheduler)]) == 0
    assert len(fetched) == 2
    np.testing.assert_array_equal(fw.load("out/result.nc").null, fw.decode(FLAT, Y).null)


def test_a_scheduler_that_is_not_there_is_named(command, capsys, monkeypatch):
    monkeypatch.setattr(cluster_options, "_CONNECT_SECONDS", 0.1)
    assert main([*command, "--scheduler", "schedular.json"]) == 1
    assert "neither a scheduler file nor an address" in capsys.readouterr().err
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        assert main([*command, "--scheduler", f"127.0.0.1:{deaf.getsockname()[1]}"]) == 1
    assert "No Dask scheduler answers" in capsys.readouterr().err


def test_the_manuals_job_script_starts_workers(monkeypatch):
    monkeypatch.setattr(signal, "signal", lambda *_: None)  # the import takes over Ctrl-C
    from dask_jobqueue.slurm import SLURMJob

    manual = (Path(__file__).parents[2] / "docs" / "clusters.md").read_text(encoding="utf-8")
    call = re.search(r"^cluster = SLURMCluster(\(.*?^\))", manual, re.MULTILINE | re.DOTALL)[1]
    script = SLURMJob("tcp://127.0.0.1:8786", "job", **eval(f"dict{call}")).job_script()
    for line in ("--cpus-per-task=16", "--mem=60G", "-t 04:00:00", "--nthreads 16"):
        assert line in script


def test_what_is_no_client_is_refused():
    with pytest.raises(fw.InputError, match=r"Client\(address\)"):
        fw.decode(FLAT, Y, client="somewhere")


def test_without_dask_the_message_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(fw.InputError, match=r"foldwise\[cluster\]"):
        fw.decode(FLAT, Y, client=object())
