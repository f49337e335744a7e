import os
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from pytest_endstate import Endstate

HERE = Path(__file__).parent
COMMAND = ["node", str(HERE.parent.parent / "dist" / "cli" / "main.js")]


@pytest.fixture(scope="session")
def real_payments():
    """Stands for the real service. Gives its address, and the paths of the requests that reached it."""
    reached = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            reached.append(self.path)
            self.send_response(204)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = os.environ["REAL_PAYMENTS"] = f"http://127.0.0.1:{server.server_port}"
        yield url, reached
        server.shutdown()


@pytest.fixture(scope="session")
def shop(real_payments):
    suite = Endstate(COMMAND, "suite", HERE)
    yield suite
    suite.close()


@pytest.fixture
def project(pytester, real_payments):
    """A user's project, whose endstate is in node_modules and notes its process id at each start."""
    program = pytester.path / "node_modules" / ".bin" / "endstate"
    program.parent.mkdir(parents=True)
    program.write_text(f'#!/bin/sh\necho $$ >> "{pytester.path}/pids"\nexec node "{COMMAND[1]}" "$@"\n')
    program.chmod(0o755)
    pytester.makeini(f"[pytest]\nendstate_suite = {HERE / 'suite'}")
    return pytester
