"""Starts servers in a folder of the test's own, and speaks RESP to them without hiding its types."""

import os
import re
import select
import shutil
import socket
import subprocess
import tempfile
import time
import unittest
from collections.abc import Callable
from pathlib import Path
from typing import Any

TAGKV = os.path.abspath(os.environ["TAGKV"])
PATIENCE = 60  # seconds; only a failing test waits this long
Word = bytes | str | int


class Error(str):
    """An error reply."""


class Status(str):
    """A simple string."""


def encode(*words: Word) -> bytes:
    parts = [word if isinstance(word, bytes) else str(word).encode() for word in words]
    return b"*%d\r\n" % len(parts) + b"".join(b"$%d\r\n%s\r\n" % (len(p), p) for p in parts)


def accepts(path: str) -> bool:
    """A socket's file appears a moment before it is listened on."""
    with socket.socket(socket.AF_UNIX) as probe:
        return probe.connect_ex(path) == 0


def wait_until(condition: Callable[[], object], what: str) -> None:
    deadline = time.monotonic() + PATIENCE
    while not condition():
        if time.monotonic() > deadline:
            raise AssertionError(f"waited in vain until {what}")
        time.sleep(0.01)


class Connection:
    def __init__(self, address: str | int) -> None:
        """`address` is a socket's path, or a port of the loopback interface."""
        is_path = isinstance(address, str)
        self.socket = socket.socket(socket.AF_UNIX if is_path else socket.AF_INET)
        self.socket.settimeout(PATIENCE)
        self.socket.connect(address if is_path else ("127.0.0.1", address))
        self.stream = self.socket.makefile("rb")
        self.heard = bytearray()  # the last reply, as it was on the wire

    def close(self) -> None:
        self.stream.close()
        self.socket.close()

    def send(self, *words: Word) -> None:
        self.socket.sendall(encode(*words))

    def _value(self) -> Any:
        line = self.stream.readline()
        if not line:
            raise EOFError
        self.heard += line
        kind, text = line[:1], line[1:-2].decode()
        if kind == b"_" or (kind in b"$*" and text == "-1"):
            return None
        if kind in b"$=":
            data = self.stream.read(int(text) + 2)
            self.heard += data
            return data[:-2]
        if kind == b"*":
            return [self._value() for _ in range(int(text))]
        if kind == b"%":
            return {self._value(): self._value() for _ in range(int(text))}
        return {b"+": Status, b"-": Error, b":": int}[kind](text)

    def read(self) -> Any:
        self.heard = bytearray()
        return self._value()

    def __call__(self, *words: Word) -> Any:
        self.send(*words)
        return self.read()

    def pipeline(self, requests: list[tuple[Word, ...]]) -> list[Any]:
        self.socket.sendall(b"".join(encode(*words) for words in requests))
        return [self.read() for _ in requests]

    def is_silent(self) -> bool:
        return not select.select([self.socket], [], [], 0.1)[0]

    def await_hang_up(self) -> bool:
        """Waits for the server to close the connection, without reading from it."""
        poller = select.poll()
        poller.register(self.socket, select.POLLRDHUP)
        return bool(poller.poll(PATIENCE * 1000))


class Server:
    def __init__(self, store: str, options: tuple[Word, ...], **how: Any) -> None:
        self.socket = store + ".sock"
        self.log = Path(store + ".log")
        with self.log.open("wb") as log:
            self.process = subprocess.Popen(
                [TAGKV, "serve", store, *map(str, options)], stderr=log, **how
            )
        wait_until(
            lambda: "serving" in self.log.read_text() or self.process.poll() is not None,
            "the server listens",
        )
        if self.process.poll() is not None:
            raise AssertionError(self.log.read_text())
        port = re.search(r"listening on 127\.0\.0\.1:(\d+)", self.log.read_text())
        self.port = int(port[1]) if port else 0

    def stop(self, expected: int = 0) -> None:
        if self.process.returncode is not None:
            return
        self.process.terminate()
        try:
            status = self.process.wait(PATIENCE)
        finally:
            self.process.kill()
        if status != expected:
            raise AssertionError(f"the server exited with {status}: {self.log.read_text()}")

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()


class ServerTest(unittest.TestCase):
    def setUp(self) -> None:
        # In memory if possible, since most of these sync often and test no disk.
        self.folder = tempfile.mkdtemp(dir="/dev/shm" if os.path.isdir("/dev/shm") else None)
        self.addCleanup(shutil.rmtree, self.folder)
        os.chdir(self.folder)
        self.addCleanup(os.chdir, "/")
        os.environ.pop("NOTIFY_SOCKET", None)
        os.environ["TAGS_PASSPHRASE_COST"] = "10"

    def serve(self, *options: Word, store: str = "store", **how: Any) -> Server:
        server = Server(os.path.abspath(store), options, **how)
        self.addCleanup(server.stop)
        return server

    def connect(self, address: str | int = "store.sock") -> Connection:
        connection = Connection(address)
        self.addCleanup(connection.close)
        return connection

    def start(self, *command: str, **how: Any) -> subprocess.Popen[bytes]:
        """Starts a program, which is killed at the end of the test."""
        process = self.enterContext(subprocess.Popen(command, **how))
        self.addCleanup(process.kill)
        return process

    def tagkv(self, *words: str, status: int = 0, **how: Any) -> bytes:
        """Returns what it printed, or if it is expected to fail, what it said."""
        done = subprocess.run(
            [TAGKV, *words], capture_output=True, check=False, timeout=PATIENCE, **how
        )
        self.assertEqual(done.returncode, status, done.stderr)
        return done.stdout if status == 0 else done.stderr

    def make_secret(self, principal: str, store: str = "store") -> str:
        return self.tagkv("secret", store, principal).decode().strip()

    def make_tenant(self, name: str, may: str = "read,write,manage,audit") -> str:
        """Makes a namespace and a principal of one name, and returns the secret."""
        self.tagkv("ns", "create", "store", name)
        self.tagkv("grant", "store", name, may, "--ns", name)
        return self.make_secret(name)

    def log_in(self, name: str, secret: str, address: str | int = "store.sock") -> Connection:
        connection = self.connect(address)
        self.assertEqual(connection("AUTH", name, secret), "OK")
        return connection

    def fill(self, connection: Connection, count: int, prefix: str = "key") -> None:
        for first in range(0, count, 5000):
            numbers = range(first, min(first + 5000, count))
            words = [word for i in numbers for word in (f"{prefix}{i}", "v")]
            self.assertEqual(connection("MSET", *words), "OK")

    def assert_error(self, reply: object, pattern: str) -> None:
        self.assertIsInstance(reply, Error)
        self.assertRegex(str(reply), pattern)
