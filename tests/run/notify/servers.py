"""A webhook and the real Mosquitto, on the loopback address."""

import contextlib
import json
import os
import shutil
import socket
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.run.commands import PATIENCE, until

SECRET = "hunter2secret"


class Webhook(ThreadingHTTPServer):
    """Keeps what it is sent while it is `up`, and counts the rest. It waits for `awake`."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.up, self.refused, self.posts, self.awake = True, 0, [], threading.Event()
        self.url = f"json://user:{SECRET}@127.0.0.1:{self.server_port}/{SECRET}"
        self.awake.set()
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def __exit__(self, *exception):
        self.awake.set()
        self.shutdown()
        self.server_close()

    @property
    def bodies(self):
        return [post["message"] for post in self.posts]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        post, up = json.loads(self.rfile.read(int(self.headers["Content-Length"]))), self.server.up
        self.server.awake.wait(PATIENCE)
        if up:
            self.server.posts.append(post)
        else:
            self.server.refused += 1
        with contextlib.suppress(OSError):  # the sender may have gone
            self.send_response(200 if up else 503)
            self.end_headers()

    def log_message(self, *words):
        pass


def program(name):
    if not (path := shutil.which(name) or shutil.which(name, path="/usr/sbin")):
        required = os.environ.get("STREAMSVM_REQUIRE_MOSQUITTO")
        (pytest.fail if required else pytest.skip)(f"{name} is not installed")
    return path


@contextlib.contextmanager
def running(*command, **options):
    with subprocess.Popen(list(map(str, command)), **options) as process:
        try:
            yield process
        finally:
            process.kill()


class Broker:
    """A port on which Mosquitto can be started and stopped."""

    def __init__(self, folder):
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self._settings, self._log = folder / "mosquitto.conf", folder / "mosquitto.log"
        self._settings.write_text(
            f"listener {self.port} 127.0.0.1\nallow_anonymous true\nmax_queued_messages 0\n"
            "log_type information\nlog_type subscribe\n"
        )

    @contextlib.contextmanager
    def up(self):
        command = program("mosquitto"), "-c", self._settings
        with self._log.open("w") as log, running(*command, stderr=log):
            self.wait_for("running")
            yield

    def wait_for(self, words):
        until(lambda: words in self._log.read_text())

    def client(self, name, topic):
        return [program(name), "-h", "127.0.0.1", "-p", str(self.port), "-t", topic, "-q", "1"]

    def publish(self, topic, lines):
        command = [*self.client("mosquitto_pub", topic), "-l"]
        subprocess.run(command, input="".join(lines), text=True, check=True, timeout=PATIENCE)
