import asyncio
import re
import shutil
import signal
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress

import httpx
import pytest

import gnnteam
from gnnteam.server import limits, served
from gnnteam.server.disclosure import Disclosure
from gnnteam.server.merging import Merger

HEAD = b"POST /recommend HTTP/1.1\r\nHost: localhost\r\nContent-Length: 99\r\n"
# Clients that stop before a request, in its head, in its body, and in their second request.
STALLS = [b"", HEAD, HEAD + b"\r\n{", b"GET /health HTTP/1.1\r\nHost: localhost\r\n\r\n" + HEAD]


def stall(stack, url):
    clients = [socket.create_connection((url.host, url.port), timeout=60) for _ in STALLS]
    for client, sent in zip(clients, STALLS, strict=True):
        stack.enter_context(client).sendall(sent)
    return clients


def test_an_update_is_picked_up_without_dropping_a_request(serve, run, tmp_path, monkeypatch):
    monkeypatch.setattr(served, "POLL_SECONDS", 0.02)
    folder = shutil.copytree(run.path, tmp_path / "run")
    (tmp_path / "new.csv").write_text("id,skills,members\nnew,falconry; python,zed; e001\n")
    with serve(folder) as client, ThreadPoolExecutor(3) as pool:
        before = client.get("/health").json()["state"]
        assert client.post("/form", json={"skills": ["python"]}).status_code == 200

        def ask_until_updated():
            for _ in range(5000):
                answer = client.post("/recommend", json={"skills": ["python", "falconry"]})
                if not answer.raise_for_status().json()["unknown_skills"]:
                    return True
            return False

        askers = [pool.submit(ask_until_updated) for _ in range(2)]
        gnnteam.update(folder, tmp_path / "new.csv")
        assert all(asker.result() for asker in askers)
        after = client.get("/health").json()["state"]
        assert after != before
        for body in {"skills": ["python"]}, {"skills": ["no such skill"]}:
            assert client.post("/recommend", json=body).headers["Gnnteam-State"] == after
        answer = client.post("/form", json={"skills": ["falconry"], "without": ["e001"]}).json()
        assert answer["teams"][0]["covers"] == {"falconry": ["zed"]}


def test_a_damaged_update_leaves_the_old_state_serving(run, tmp_path, caplog):
    folder = shutil.copytree(run.path, tmp_path / "run")
    watched = served.Watched(folder, Disclosure(), None)
    before, contents = watched.current, folder / "serving" / "contents.json"
    whole = contents.read_text()
    contents.write_text("{")
    watched.refresh()
    assert watched.current is before
    assert "still serving the earlier state" in caplog.text
    contents.write_text(whole + " ")
    watched.refresh()
    assert watched.current is not before


def test_a_slow_solve_holds_up_nothing_and_is_stopped(serve, run, monkeypatch):
    everything = list(run.teams.skill_vocabulary.ids)
    hard = {"skills": everything, "objectives": {"fit": 1, "price": 1}, "seconds": 10}
    with serve(run.path) as client, ThreadPoolExecutor(1) as pool:
        assert client.post("/form", json={"skills": ["python"]}).status_code == 200
        with monkeypatch.context() as patch:
            patch.setattr(limits, "SOLVE_SECONDS", 2)
            patch.setattr(limits, "SOLVES_WAITING", -1)  # Leaves room for one solve in all.
            slow = pool.submit(client.post, "/form", json=hard)
            # A request that is refused at once, unless there is no room to look at it.
            probe = {"skills": ["python"], "objectives": {"none": 1}}
            while client.post("/form", json=probe).status_code != 429:
                if slow.done():
                    slow = pool.submit(client.post, "/form", json=hard)
            assert client.post("/recommend", json={"skills": ["python"]}).status_code == 200
            assert not slow.done()
            assert "stopped after 2 seconds" in slow.result().json()["detail"]
        assert client.post("/form", json={"skills": ["python"]}).status_code == 200


def test_a_stalled_client_is_dropped_and_one_that_waits_for_a_solve_is_not(client, monkeypatch):
    monkeypatch.setattr(limits, "STALL_SECONDS", 1)
    search = served.Served.search

    def search_once_the_others_are_dropped(self, body):
        with ExitStack() as stack:
            for stalled in stall(stack, client.base_url):
                with suppress(ConnectionResetError):
                    while stalled.recv(1000):
                        pass
        return search(self, body)

    monkeypatch.setattr(served.Served, "search", search_once_the_others_are_dropped)
    url = client.base_url.join("/form")
    answer = httpx.post(url, json={"skills": ["python"]}, timeout=90, trust_env=False)
    assert answer.status_code == 200


def test_waiting_jobs_are_merged_and_only_a_faulty_one_fails():
    calls, release = [], threading.Event()

    def invert(numbers):
        release.wait()
        calls.append(numbers)
        return [1 / number for number in numbers]

    async def main():
        merger = Merger(invert, most=3)
        asked = asyncio.gather(*map(merger, [[1], [2], [4], [0], [5]]), return_exceptions=True)
        release.set()
        return await asked

    *results, failure, last = asyncio.run(main())
    assert (results, type(failure), last) == ([[1], [0.5], [0.25]], ZeroDivisionError, [0.2])
    assert calls[:2] == [[1, 2, 4], [0, 5]]


@pytest.mark.skipif(sys.platform == "win32", reason="sends Ctrl+C as a signal")
def test_the_command_serves_without_training_libraries_and_stops_quietly(run):
    script = "import sys; from gnnteam.cli import main; main(standalone_mode=False); "
    script += "assert not {'pytorch_lightning', 'torch_geometric', 'wandb'} & set(sys.modules)"
    command = [sys.executable, "-c", script, "serve", run.path, "--port", "0"]
    with (
        subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server,
        ExitStack() as stack,
    ):
        try:
            url = re.search(r"http://127\.0\.0\.1:\d+", server.stderr.readline())[0]
            stall(stack, httpx.URL(url))
            answer = httpx.post(f"{url}/form", json={"text": "python"}, timeout=60, trust_env=False)
        finally:
            server.send_signal(signal.SIGINT)
        assert (answer.status_code, server.stderr.read(), server.wait()) == (200, "", 0)
