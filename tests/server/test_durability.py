"""What has been acknowledged is there, and what has failed is not."""

import os
import resource
import signal
import unittest
from pathlib import Path

from support import PATIENCE, Error, ServerTest, encode, wait_until


class Syncs(ServerTest):
    def serve_gated(self, *options):
        environment = os.environ | {
            "LD_PRELOAD": os.environ["SYNC_GATE"],
            "SYNC_CONTROL": self.folder,
            "ASAN_OPTIONS": "verify_asan_link_order=0",
        }
        Path("begun").touch()
        server = self.serve(*options, env=environment)
        self.addCleanup(Path("closed").unlink, missing_ok=True)
        return server

    def hold_sync_of(self, client, *words):
        self.assertEqual(client("PING"), "PONG")
        before = os.path.getsize("begun")
        Path("closed").touch()
        client.send(*words)
        wait_until(lambda: os.path.getsize("begun") > before, "it syncs")

    def test_nobody_hears_of_a_write_before_it_is_synced(self):
        self.serve_gated()
        writer, reader = self.connect(), self.connect()
        self.hold_sync_of(writer, "SET", "k", "v")
        reader.send("GET", "k")
        self.assertTrue(writer.is_silent() and reader.is_silent())
        os.remove("closed")
        self.assertEqual(writer.read(), "OK")
        self.assertIn(reader.read(), (b"v", None))

    def test_nobody_reads_what_another_thread_has_yet_to_sync(self):
        self.serve_gated()
        flusher, reader = self.connect(), self.connect()
        reader("SET", "k", "v")
        self.hold_sync_of(flusher, "FLUSHDB")
        reader.send("GET", "k")
        self.assertTrue(reader.is_silent() or reader.read() == b"v")

    def test_a_strictly_audited_read_waits_for_its_sync(self):
        self.tagkv("put", "store", "k", "v")
        self.tagkv("policy", "store", "--audit", "strict")
        self.serve_gated()
        reader = self.connect()
        self.hold_sync_of(reader, "GET", "k")
        self.assertTrue(reader.is_silent())
        os.remove("closed")
        self.assertEqual(reader.read(), b"v")

    def test_waiting_clients_share_a_sync(self):
        self.tagkv("put", "store", "k", "v")
        self.serve_gated()
        clients = [self.connect() for _ in range(50)]
        for client in clients:
            client("PING")
        self.hold_sync_of(clients[0], "SET", "k", "v")
        for i, client in enumerate(clients[1:]):
            client.send("SET", i, "v")
        before = os.path.getsize("begun")
        os.remove("closed")
        self.assertEqual([client.read() for client in clients], ["OK"] * 50)
        self.assertLess(os.path.getsize("begun") - before, 15)

    def test_a_relaxed_server_replies_without_a_sync(self):
        self.serve_gated("--relaxed")
        client = self.connect()
        client("SET", "k", "first")
        Path("closed").touch()
        self.assertEqual(client("SET", "k", "v"), "OK")

    def test_a_failed_sync_is_an_error_and_stops_the_server(self):
        server = self.serve_gated()
        client = self.connect()
        client("SET", "kept", "v")
        Path("broken").touch()
        for reply in client.pipeline([("SET", "k", "v"), ("GET", "k")]):
            self.assertIsInstance(reply, Error)
        self.assertEqual(server.process.wait(PATIENCE), 2)
        self.assertEqual(self.tagkv("get", "store", "kept"), b"v")


class Endings(ServerTest):
    def test_after_sigkill_every_acknowledged_write_is_there_and_no_half_transaction(self):
        acknowledged = 0
        for number, options in enumerate([(), ("--relaxed",)] * 2):
            server = self.serve(*options)
            client = self.connect()
            left, right = (int(value or 0) for value in client("MGET", "left", "right"))
            self.assertEqual(left, right)
            self.assertGreaterEqual(left, acknowledged)
            both = [("MULTI",), ("INCR", "left"), ("INCR", "right"), ("EXEC",)]
            for _ in range(20 + number):
                acknowledged = client.pipeline(both * 3)[-1][0]
            client.socket.sendall(b"".join(encode(*words) for words in both) * 500)
            acknowledged = [client.read() for _ in both][-1][0]
            server.kill()
        self.assertGreaterEqual(int(self.tagkv("get", "store", "left")), acknowledged)
        self.assertIn(b"sound", self.tagkv("check", "store"))

    def test_sigterm_finishes_what_has_arrived_and_erases(self):
        server = self.serve("--relaxed")
        client, idle = self.connect(), self.connect()
        client("SET", "k", "a secret that is replaced")
        idle("MULTI")
        server.process.send_signal(signal.SIGSTOP)
        requests = [("SET", "k", i) for i in range(500)] + [("KEYS", "*"), ("INCR", "k")]
        client.socket.sendall(b"".join(encode(*words) for words in requests) + b"*2\r\n$3\r\nDEL")
        server.process.terminate()
        server.process.send_signal(signal.SIGCONT)
        self.assertEqual([client.read() for _ in requests], ["OK"] * 500 + [[b"k"], 500])
        self.assertEqual(server.process.wait(PATIENCE), 0)
        self.assertEqual(self.tagkv("get", "store", "k"), b"500")
        self.assertNotIn(b"a secret", Path("store").read_bytes())

    def test_sigterm_does_not_wait_for_ever_for_a_client_that_does_not_read(self):
        server = self.serve()
        client = self.connect()
        client("SET", "k", "x" * (4 << 20))
        client.send("GET", "k")
        server.stop()


class FullStore(ServerTest):
    def test_only_the_writes_that_do_not_fit_fail(self):
        def limit_files():
            resource.setrlimit(resource.RLIMIT_FSIZE, (40 << 20, 40 << 20))

        server = self.serve(preexec_fn=limit_files)
        greedy, modest, watcher = self.connect(), self.connect(), self.connect()
        modest("SET", "old", "v")
        watcher("WATCH", "huge")
        huge = "x" * (48 << 20)
        wire = encode("SET", "before", 1) + encode("MULTI") + encode("SET", "half", 1)
        wire += encode("SET", "huge", huge) + encode("EXEC") + encode("INCR", "before")
        greedy.socket.sendall(wire[:-50])
        self.assertEqual([greedy.read() for _ in range(3)], ["OK", "OK", "QUEUED"])

        # Stopped, so that both clients' requests fall into one turn.
        server.process.send_signal(signal.SIGSTOP)
        modest.socket.sendall(encode("INCR", "n") + encode("GET", "old") + encode("DEL", "old"))
        greedy.socket.settimeout(0)
        rest = wire[-50:]
        try:
            rest = rest[greedy.socket.send(rest) :]
        except BlockingIOError:
            pass
        greedy.socket.settimeout(PATIENCE)
        server.process.send_signal(signal.SIGCONT)
        greedy.socket.sendall(rest)

        self.assertEqual([modest.read() for _ in range(3)], [1, b"v", 1])
        self.assertEqual(greedy.read(), "QUEUED")
        self.assertIsInstance(greedy.read(), Error)
        self.assertEqual(greedy.read(), 2)
        replies = greedy.pipeline(
            [("INCR", "n"), ("SETRANGE", "huge", 48 << 20, "x"), ("INCR", "n")]
        )
        self.assertEqual((replies[0], type(replies[1]), replies[2]), (2, Error, 3))
        replies = watcher.pipeline([("MULTI",), ("MGET", "half", "huge", "old", "n"), ("EXEC",)])
        self.assertEqual(replies[2], [[None, None, None, b"3"]])

    def test_a_store_that_has_filled_up_can_be_read_and_emptied(self):
        def limit_files():
            resource.setrlimit(resource.RLIMIT_FSIZE, (24 << 20, 24 << 20))

        self.serve(preexec_fn=limit_files)
        client = self.connect()
        value = os.urandom(100000)
        replies = client.pipeline([("SET", i, value) for i in range(300)])
        stored = [i for i, reply in enumerate(replies) if reply == "OK"]
        self.assertIn(len(stored), range(50, 300))
        self.assertEqual(sorted(map(int, client("KEYS", "*"))), stored)
        self.assertEqual(client("GET", stored[-1]), value)
        self.assertEqual(client("DEL", *stored[:20]), 20)
        self.assertEqual(client("FLUSHDB"), "OK")
        wait_until(lambda: client("SET", "k", value) == "OK", "there is room again")


if __name__ == "__main__":
    unittest.main()
