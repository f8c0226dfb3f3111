import socket
import threading
from contextlib import contextmanager
from dataclasses import replace

import pyarrow as pa
import pytest

pytest.importorskip("fastapi")

import httpx

from gnnteam.server.app import create_app
from gnnteam.server.connections import server_for
from tests.server.agency import BOOKINGS, agency_teams


@pytest.fixture(scope="session")
def serve():
    """Serves a run folder on a free port of loopback, and gives a client for it."""

    @contextmanager
    def serving(run, **options):
        with socket.socket(proto=socket.IPPROTO_TCP) as listener:
            listener.bind(("127.0.0.1", 0))
            listener.listen()
            server = server_for(create_app(run, **options))
            thread = threading.Thread(target=server.run, args=([listener],))
            thread.start()
            url = f"http://127.0.0.1:{listener.getsockname()[1]}"
            try:
                with httpx.Client(base_url=url, timeout=60, trust_env=False) as client:
                    yield client
            finally:
                server.should_exit = True
                thread.join()

    return serving


@pytest.fixture(scope="session")
def markup():
    return '=HYPERLINK("x") <img src=x onerror="document.title=1">'


@pytest.fixture(scope="session")
def run(train_quickly, small_teams, markup):
    """Its names and titles all look like markup and formulas, and its experts have a secret."""

    def marked(table, name):
        texts = pa.array([f"{markup} {text}" for text in table[name].to_pylist()])
        return table.set_column(table.column_names.index(name), name, texts)

    creeds = pa.array([f"creed-{row % 3}" for row in range(small_teams.num_experts)])
    experts = marked(small_teams.experts, "name").append_column("religion", creeds)
    teams = replace(small_teams, experts=experts, columns=marked(small_teams.columns, "title"))
    return train_quickly("path", teams)


@pytest.fixture(scope="session")
def client(serve, run):
    with serve(run.path) as client:
        yield client


@pytest.fixture(scope="session")
def skills(run):
    """Three that a past team needed together."""
    teams = run.teams
    row = (teams.skills.sum(axis=1) >= 3).argmax()
    return teams.skill_vocabulary.names(teams.skills[[row]].indices[:3])


@pytest.fixture(scope="session")
def agency_run(train_quickly):
    return train_quickly("path", agency_teams())


@pytest.fixture(scope="session")
def bookings(tmp_path_factory):
    path = tmp_path_factory.mktemp("bookings") / "bookings.csv"
    path.write_text(BOOKINGS)
    return path


@pytest.fixture(scope="session")
def agency(serve, agency_run, bookings):
    """A client of the agency's server."""
    with serve(agency_run.path, bookings=[bookings]) as client:
        yield client
