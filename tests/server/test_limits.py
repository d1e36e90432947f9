"""A slow, greedy or broken client is refused or closed, and the others go on."""

import signal
import socket
import time
import unittest

from support import Error, ServerTest, encode, wait_until


class Limits(ServerTest):
    def test_malformed_requests_get_an_error_and_are_closed_after_earlier_replies(self):
        self.serve("--max-request", "64K")
        for wire, problem in [
            (b"*1\r\n*1\r\n$4\r\nPING\r\n", "expected"),
            (b"*-5\r\n", "multibulk length"),
            (b"*99999999999999999999999\r\n", "multibulk length"),
            (b"*2000000\r\n", "too many arguments"),
            (b"*1\r\n$-1\r\n", "bulk length"),
            (b"*1\r\n$2\r\nPING\r\n", "longer than"),
            (b"*2\r\n$4\r\nECHO\r\n$70000\r\n", "size limit"),
            (b"x" * 66000, "too big"),
        ]:
            client = self.connect()
            client.socket.sendall(encode("SET", "k", problem) + wire)
            self.assertEqual(client.read(), "OK")
            self.assert_error(client.read(), f"^ERR Protocol error: .*{problem}")
            self.assertTrue(client.await_hang_up())

    def test_a_request_may_come_a_byte_at_a_time_and_the_last_before_a_half_close(self):
        self.serve()
        slow, other = self.connect(), self.connect()
        for byte in encode("SET", "k", "a\r\nb") + b"GET k\r\n":
            slow.socket.sendall(bytes([byte]))
            self.assertEqual(other("PING"), "PONG")
        slow.socket.shutdown(socket.SHUT_WR)
        self.assertEqual([slow.read(), slow.read()], ["OK", b"a\r\nb"])
        self.assertRaises(EOFError, slow.read)

    def test_errors_that_quote_a_client_stay_one_line(self):
        self.serve()
        client = self.connect()
        text = b"x\r\n+OK\r\n\x1b[2J"
        for words in [
            (text,),
            ("EXPIRE", "k", 1, text),
            ("CLIENT", text),
            ("TAGS.FIND", text, "x"),
        ]:
            self.assert_error(client(*words), r"x\\x0d\\x0a\+OK")
            self.assertEqual(client("PING"), "PONG")
        self.assert_error(client("LPUSH", "k", "v"), "unknown command 'LPUSH'")
        self.assert_error(client(b"GET\0", "k"), "unknown command")
        self.assert_error(client("EVAL", "return 1", 0), "no scripts")

    def test_what_is_too_large_is_refused_and_changes_nothing(self):
        self.serve("--max-request", "256K", "--max-buffers", "1M")
        client = self.connect()
        value = b"x" * 200000
        client("SET", "k", value)
        replies = client.pipeline([("SET", "a", 1), ("SET", "k" * 65536, 1), ("SET", "b", 1)])
        self.assertEqual([type(reply) is Error for reply in replies], [False, True, False])
        self.assert_error(client("APPEND", "k", value), "maximum allowed size")
        self.assert_error(client("SETRANGE", "k", 2**63 - 1, "x"), "maximum allowed size")
        self.assert_error(client("MGET", "k", "k"), "reply would be over the limit")
        self.assert_error(client("KEYS", "*" * 600), "pattern")
        for name in ("KEYS", "AUTH", "TAGS.AUDIT"):  # which would wait in line with their bytes
            self.assert_error(client(name, value), "request for .* at most 65536 bytes")
        self.assert_error(client("WATCH", *range(2000)), "at most 1024")
        replies = client.pipeline([("MULTI",), ("GET", "k"), ("GETDEL", "k"), ("EXEC",)])
        self.assert_error(replies[-1], "reply would be over the limit")
        replies = client.pipeline([("MULTI",), ("SET", "k", value), ("SET", "a", value), ("EXEC",)])
        self.assert_error(replies[2], "transaction may have at most")
        self.assert_error(replies[3], "^EXECABORT")
        self.assertEqual(client("MGET", "k", "a"), [value, b"1"])

    def test_large_values_are_not_read_far_ahead_of_their_replies(self):
        self.serve("--max-request", "1M", "--max-buffers", "4M")
        self.tagkv("policy", "store", "--audit", "batched")
        client = self.connect()
        value = b"x" * 300000
        client("SET", "k", value)

        def reads():
            return client("TAGS.AUDIT", "ACTION", "read").count(b"\n")

        self.assertEqual(client.pipeline([("GET", "k")] * 20), [value] * 20)
        self.assertEqual(reads(), 20)
        self.assert_error(client("MGET", *["k"] * 64), "reply would be over the limit")
        self.assertEqual(reads(), 24)
        self.assert_error(client("MGET", *["none"] * 200, *["k"] * 64), "over the limit")
        self.assertEqual(reads(), 24 + 200 + 4)

    def buffered_bytes(self, client):
        return int(client("INFO", "clients").split(b"buffered_bytes:")[1].split()[0])

    def test_a_client_that_does_not_read_costs_little_and_loses_nothing(self):
        self.serve()
        deaf, other = self.connect(), self.connect()
        value = b"x" * 100000
        deaf("SET", "k", value)
        deaf.socket.sendall(encode("GET", "k") * 400)
        wait_until(lambda: self.buffered_bytes(other) > 1 << 20, "its replies pile up")
        self.assertEqual(other("SET", "other", "v"), "OK")
        self.assertLess(self.buffered_bytes(other), 2 << 20)
        self.assertTrue(all(deaf.read() == value for _ in range(400)))
        self.assertLess(self.buffered_bytes(other), 100)

    def test_a_pipeline_may_be_sent_whole_before_any_reply_is_read(self):
        self.serve()
        value = b"x" * 10000
        self.assertEqual(self.connect().pipeline([("ECHO", value)] * 800), [value] * 800)

    def test_clients_that_leave_bytes_waiting_are_closed_and_idle_ones_are_not(self):
        secret = self.make_tenant("shop")
        self.serve("--max-stall", "1")
        deaf, halting, idle, stranger = (self.connect() for _ in range(4))
        stranger("AUTH", "shop", secret)
        stranger("RESET")
        idle("SET", "k", "x" * (4 << 20))
        deaf.send("GET", "k")
        halting.socket.sendall(b"*3\r\n$3\r\nSET\r\n")
        self.assertTrue(
            deaf.await_hang_up() and halting.await_hang_up() and stranger.await_hang_up()
        )
        self.assertEqual(idle("PING"), "PONG")

    def test_when_buffers_are_full_the_largest_holder_is_closed(self):
        self.serve("--max-request", "1M", "--max-buffers", "4M")
        modest = self.connect()
        modest.socket.sendall(b"*2\r\n$4\r\nECHO\r\n$2\r\nh")
        closed = 0
        hoarders = [self.connect() for _ in range(8)]
        for client in hoarders:
            client.socket.sendall(encode("ECHO", "x" * 1000000)[:-3])
        for client in hoarders:
            try:
                client.socket.sendall(b"x\r\n")
                client.read()
            except (EOFError, ConnectionError):
                closed += 1
        self.assertIn(closed, (3, 4))
        modest.socket.sendall(b"i\r\n")
        self.assertEqual(modest.read(), b"hi")

    def test_the_replies_that_long_commands_are_building_share_half_of_the_buffers(self):
        self.serve("--max-request", "1M", "--max-buffers", "4M")
        clients = [self.connect() for _ in range(4)]
        for number in range(15):  # so that each reply is just under a quarter
            clients[0]("SET", f"{number}" + "a" * 65000 + "b", 1)
        for client in clients:
            client.send("KEYS", "*" + "a" * 100 + "b")
        replies = [client.read() for client in clients]
        refused = [reply for reply in replies if isinstance(reply, Error)]
        self.assertTrue(refused)
        for reply in refused:
            self.assert_error(reply, "no room for this reply")
        for client in clients:
            self.assertEqual(len(client("KEYS", "*")), 15)

    def test_strangers_have_small_limits_a_brake_and_the_worst_seats(self):
        secret = self.make_tenant("shop")
        port = self.serve("--listen", "127.0.0.1:0", "--max-clients", 3).port
        wordy = self.connect(port)
        self.assert_error(wordy("AUTH", "x" * 5000), "size limit")

        lingerer = self.connect(port)
        guesser = self.connect(port)
        began = time.monotonic()
        guesses = [("AUTH", "shop", "wrong"), ("AUTH", "nobody", "wrong")] * 2 + [("AUTH", "x")]
        self.assertEqual(len(set(guesser.pipeline(guesses))), 1)
        self.assertGreater(time.monotonic() - began, 3)
        self.assertTrue(guesser.await_hang_up())

        self.assertEqual(lingerer("RESET"), "RESET")  # which wins it no more time to log in
        listing, _ = self.connect().pipeline([("CLIENT", "LIST"), ("QUIT",)])
        self.assertRegex(listing, rb"age=[3-9] .* user= ")

        strangers = [self.connect(port) for _ in range(3)]
        tenants = [self.log_in("shop", secret, port) for _ in range(3)]
        self.assertTrue(all(stranger.await_hang_up() for stranger in strangers))
        self.assert_error(self.connect(port).read(), "max number of clients")
        self.assertEqual(tenants[0]("SET", "k", "v"), "OK")
        self.assertEqual(self.tagkv("get", "store", "k", "--ns", "shop"), b"v")

    def test_a_scan_finds_every_key_that_stays_with_cursors_that_fit_a_double(self):
        self.serve("--relaxed")
        client = self.connect()
        self.fill(client, 2000)
        cursor, seen, rounds = 0, set(), 0
        while cursor != 0 or rounds == 0:
            text, keys = client("SCAN", cursor, "COUNT", 50, "MATCH", "key*")
            cursor, rounds = int(text), rounds + 1
            self.assertLess(cursor, 2**53)
            seen.update(keys)
            self.fill(client, 40, f"new{rounds}-")
        self.assertEqual(len(seen), 2000)
        self.assertEqual(client("SCAN", 0, "TYPE", "hash", "COUNT", 5)[1], [])
        self.assert_error(client("SCAN", "x"), "invalid cursor")

    def test_others_are_served_in_the_middle_of_a_large_flush(self):
        self.serve("--relaxed")
        flusher, other = self.connect(), self.connect()
        self.fill(flusher, 200000)
        flusher.send("FLUSHDB")
        sizes = [200000]
        while sizes[-1] > 0:
            self.assertEqual(other("DEL", "absent"), 0)
            sizes.append(other("DBSIZE"))
        self.assertGreater(len(set(sizes)), 2)
        self.assertEqual(flusher.read(), "OK")

    def test_a_tenant_cannot_hold_up_another_once_for_each_of_their_connections(self):
        secrets = {name: self.make_tenant(name) for name in ("greedy", "modest")}
        server = self.serve("--max-exec", "100000")
        greedy = [self.log_in("greedy", secrets["greedy"]) for _ in range(4)]
        modest = self.log_in("modest", secrets["modest"])
        greedy[0]("MSET", "a" * 65000, 1, "a" * 65001, 1)
        slow = [("MULTI",), ("KEYS", "*" + "a" * 500 + "b"), ("TIME",)]
        for client in greedy:
            client.pipeline(slow)
        server.process.send_signal(signal.SIGSTOP)  # so that it finds all of these waiting
        for client in greedy:
            client.send("EXEC")
        modest.send("TIME")
        server.process.send_signal(signal.SIGCONT)
        served = [int(part) for part in modest.read()]
        ended = [[int(part) for part in client.read()[-1]] for client in greedy]
        self.assertLessEqual(sum(end < served for end in ended), 2)

    def test_a_transaction_that_takes_too_long_is_undone(self):
        secret = self.make_tenant("greedy")
        self.serve("--max-exec", "1")
        client = self.log_in("greedy", secret)
        client("MSET", "a" * 65000, 1, "a" * 65001, 1)
        client.pipeline([("MULTI",), ("SET", "k", 1), ("KEYS", "*" + "a" * 500 + "b")])
        self.assert_error(client("EXEC"), "too long")
        self.assertIsNone(client("GET", "k"))


if __name__ == "__main__":
    unittest.main()
