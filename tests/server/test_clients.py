"""Redis's own clients work unchanged, and only the right ones get in."""

import os
import signal
import socket
import ssl
import stat
import subprocess
import threading
import unittest

import redis
from support import PATIENCE, TAGKV, ServerTest, wait_until


def make_certificate(name):
    subprocess.run(
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1"
        f" -subj /CN={name} -addext subjectAltName=IP:127.0.0.1 -keyout {name}.key -out {name}.pem",
        shell=True,
        check=True,
        capture_output=True,
    )


def run(*command, **how):
    return subprocess.run(command, check=True, capture_output=True, timeout=PATIENCE, **how)


class Clients(ServerTest):
    def serve_tls(self, *options):
        make_certificate("server")
        self.secret = self.make_tenant("shop")
        files = ["--tls-cert", "server.pem", "--tls-key", "server.key"]
        return self.serve("--listen", "127.0.0.1:0", *files, *options)

    def client_over_tls(self, server, authority="server.pem", **options):
        client = redis.Redis(
            "127.0.0.1",
            server.port,
            username="shop",
            password=self.secret,
            ssl=True,
            ssl_ca_certs=authority,
            **options,
        )
        self.addCleanup(client.connection_pool.disconnect)
        return client

    def exercise(self, client):
        self.assertEqual(client.client_info()["multi"], -1)
        large = os.urandom(3 << 20)
        self.assertTrue(client.set("large", large, ex=100))
        self.assertEqual(client.get("large"), large)
        self.assertIn(client.ttl("large"), range(1, 101))
        with client.pipeline() as pipe:
            for i in range(300):
                pipe.set(f"key{i}", i)
            self.assertEqual(pipe.incr("key7").keys("key29?").execute()[-2], 8)
        self.assertEqual(len(set(client.scan_iter("key*", count=7))), 300)
        self.assertEqual(client.info()["db0"]["keys"], 301)
        self.assertEqual(client.client_getname(), "tester")
        self.assertIn("tags.erase", client.command())
        self.assertTrue(client.flushdb())
        self.assertIsNone(client.randomkey())

    def test_redis_py_works_on_the_socket_in_a_numbered_database(self):
        self.serve()
        client = redis.Redis(unix_socket_path="store.sock", db=3, client_name="tester")
        self.addCleanup(client.connection_pool.disconnect)
        self.exercise(client)
        client.set("k", "v")
        self.assertEqual(self.tagkv("get", "store", "k", "--ns", "3"), b"v")

    def test_redis_py_works_over_tls(self):
        self.exercise(self.client_over_tls(self.serve_tls(), client_name="tester"))

    def test_optimistic_transactions_from_many_threads_lose_no_update(self):
        self.serve()
        client = redis.Redis(unix_socket_path="store.sock")
        self.addCleanup(client.connection_pool.disconnect)

        def increment(pipe):
            value = int(pipe.get("n") or 0)
            pipe.multi()
            pipe.set("n", value + 1)

        def work():
            for _ in range(40):
                client.transaction(increment, "n")

        threads = [threading.Thread(target=work) for _ in range(4)]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
        self.assertEqual(client.get("n"), b"160")

    def test_redis_cli_and_redis_benchmark_work_on_the_socket_and_over_tls(self):
        server = self.serve_tls()
        over_tls = ["-h", "127.0.0.1", "-p", str(server.port), "--tls", "--cacert", "server.pem"]
        for where in (["-s", "store.sock"], [*over_tls, "--user", "shop", "-a", self.secret]):
            self.assertEqual(run("redis-cli", *where, "-3", "SET", "k", "v").stdout, b"OK\n")
            piped = run("redis-cli", *where, "--pipe", input=b"SET a 1\r\nINCR a\r\n")
            self.assertIn(b"errors: 0, replies: 2", piped.stdout)
            self.assertEqual(
                sorted(run("redis-cli", *where, "--scan").stdout.split()), [b"a", b"k"]
            )
            load = ["-t", "ping,set,get,incr,mset", "-n", "400", "-c", "4", "-P", "4", "--csv"]
            done = run("redis-benchmark", *where, *load)
            self.assertEqual((len(done.stdout.splitlines()), done.stderr), (7, b""))
            self.assertEqual(
                run("redis-cli", *where, "GET", "counter:__rand_int__").stdout, b"400\n"
            )

    def test_an_authority_keeps_out_clients_without_its_certificate(self):
        make_certificate("friend")
        make_certificate("other")
        server = self.serve_tls("--tls-ca", "friend.pem")
        for files in ({}, {"ssl_certfile": "other.pem", "ssl_keyfile": "other.key"}):
            with self.assertRaises(redis.ConnectionError):
                self.client_over_tls(server, **files).ping()
        files = {"ssl_certfile": "friend.pem", "ssl_keyfile": "friend.key"}
        self.assertTrue(self.client_over_tls(server, **files).ping())

    def test_plain_text_and_unfinished_handshakes_do_not_disturb_a_tls_port(self):
        server = self.serve_tls()
        client = self.client_over_tls(server)
        self.assertTrue(client.ping())
        self.connect(server.port).socket.sendall(b"\x16\x03\x01\x02")
        plain = self.connect(server.port)
        plain.send("AUTH", "shop", self.secret)
        with self.assertRaises((EOFError, ConnectionError, KeyError, UnicodeError)):
            plain.read()
        self.assertTrue(client.ping())

    def test_sighup_loads_a_renewed_certificate_and_keeps_connections(self):
        server = self.serve_tls()
        old = self.client_over_tls(server)
        identity = old.client_id()
        make_certificate("server")
        with self.assertRaisesRegex(redis.ConnectionError, "certificate verify failed"):
            self.client_over_tls(server).ping()
        server.process.send_signal(signal.SIGHUP)
        wait_until(lambda: "reloaded" in server.log.read_text(), "it has reloaded")
        self.assertTrue(self.client_over_tls(server).ping())
        self.assertEqual(old.client_id(), identity)

    def test_tls_1_2_needs_forward_secrecy_and_an_authenticated_cipher(self):
        server = self.serve_tls()
        context = ssl.create_default_context(cafile="server.pem")
        context.maximum_version = ssl.TLSVersion.TLSv1_2

        def shake_hands(ciphers):
            context.set_ciphers(ciphers)
            with socket.create_connection(("127.0.0.1", server.port)) as plain:
                context.wrap_socket(plain, server_hostname="127.0.0.1").close()

        shake_hands("ECDHE+AESGCM")
        self.assertRaises(ssl.SSLError, shake_hands, "ECDHE-ECDSA-AES128-SHA")

    def test_by_default_there_is_one_socket_which_only_its_owner_can_open(self):
        server = self.serve(umask=0)
        self.assertEqual(server.log.read_text().count("listening"), 1)
        self.assertEqual(stat.S_IMODE(os.stat("store.sock").st_mode), 0o600)
        server.stop()
        self.assertFalse(os.path.exists("store.sock"))

    def test_the_stores_own_socket_may_be_named_by_any_path(self):
        os.symlink(".", "link")
        for path in ("store.sock", "./store.sock", "link/store.sock"):
            server = self.serve("--socket", path)
            self.assertEqual(self.connect(path)("PING"), "PONG")
            server.stop()

    def test_the_service_manager_is_told_once_it_listens(self):
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
            manager.bind("notify")
            manager.settimeout(PATIENCE)
            self.serve(env=os.environ | {"NOTIFY_SOCKET": os.path.abspath("notify")})
            self.assertEqual(manager.recv(100), b"READY=1")

    @unittest.skipUnless(os.geteuid() == 0, "acts as another user")
    def test_another_user_who_is_let_at_the_socket_must_log_in(self):
        self.serve()
        os.chmod(".", 0o755)
        os.chmod("store.sock", 0o666)
        reply = run("redis-cli", "-s", "store.sock", "DBSIZE", user=65534).stdout
        self.assertIn(b"NOAUTH", reply)

    def test_unsafe_or_unusable_ways_to_listen_are_refused(self):
        def refusal(*options):
            return self.tagkv("serve", "store", *options, status=2).decode()

        self.assertIn("nobody has a secret", refusal("--listen", "127.0.0.1:0"))
        self.assertFalse(os.path.exists("store"))
        self.make_tenant("shop")
        self.assertIn("HOST:PORT", refusal("--listen", "6379"))
        self.assertIn("needs both", refusal("--listen", "127.0.0.1:0", "--tls-cert", "x"))
        make_certificate("one")
        make_certificate("two")
        files = ["--tls-cert", "one.pem", "--tls-key", "two.key"]
        self.assertIn("two.key: cannot be used", refusal("--listen", "127.0.0.1:0", *files))
        self.assertIn("Address already in use", refusal("--socket", "one.pem"))
        self.assertTrue(os.path.isfile("one.pem"))
        self.serve(store="first")
        self.assertIn("Address already in use", refusal("--socket", "first.sock"))
        self.assertEqual(self.connect("first.sock")("PING"), "PONG")

    def test_beyond_loopback_tls_is_required(self):
        # In a network of its own, so that it would be reachable by nobody if it did listen.
        isolated = ["unshare", "--map-root-user", "--net"]
        if subprocess.run([*isolated, "true"], check=False).returncode != 0:
            self.skipTest("needs a network namespace")
        self.make_tenant("shop")
        with self.assertRaises(subprocess.CalledProcessError) as refusal:
            run(*isolated, TAGKV, "serve", "store", "--listen", "0.0.0.0:0")
        self.assertIn(b"needs --tls-cert", refusal.exception.stderr)

    def test_every_way_to_log_in_works_on_tcp_and_nothing_works_before(self):
        secret, owners = self.make_tenant("shop"), self.make_secret("owner")
        server = self.serve("--listen", "127.0.0.1:0")
        stranger = self.connect(server.port)
        for name, arity, *_ in self.connect()("COMMAND"):
            if name not in (b"auth", b"quit", b"reset"):
                self.assert_error(stranger(name, *["2"] * (abs(arity) - 1)), "^NOAUTH")
        for words, user in [
            (("AUTH", "shop", secret), b"user=shop ns=shop"),
            (("AUTH", f"shop:{secret}"), b"user=shop ns=shop"),
            (("AUTH", owners), b"user=owner ns=default"),
            (("HELLO", 3, "AUTH", "default", owners), b"user=owner ns=default"),
        ]:
            stranger(*words)
            self.assertIn(user, stranger("CLIENT", "INFO"))
            self.assertEqual(stranger("RESET"), "RESET")
            self.assert_error(stranger("PING"), "^NOAUTH")


if __name__ == "__main__":
    unittest.main()
