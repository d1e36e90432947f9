"""While a server holds a store, the other commands work through it."""

import json
import os
import pty
import select
import shutil
import signal
import socket
import subprocess
import termios
import unittest
from pathlib import Path
from subprocess import PIPE

from support import PATIENCE, TAGKV, Error, ServerTest, wait_until


def pairs(count, prefix="key"):
    return b"".join(b'{"key":"%s%d","value":"v"}\n' % (prefix.encode(), i) for i in range(count))


class Commands(ServerTest):
    def bash(self, script):
        done = subprocess.run(
            ["bash", "-ec", script, TAGKV], capture_output=True, timeout=PATIENCE, check=False
        )
        self.assertEqual((done.returncode, done.stderr), (0, b""))
        return done.stdout

    def test_commands_print_and_exit_as_they_do_without_a_server(self):
        script = [
            "put store k v", "get store k", "get store absent", "put store k w --if-absent",
            "ns create store shop", "put store a 1 --ns shop --subject ann", "ns list store",
            "get store a --ns absent", "load store ../pairs.jsonl", "load store absent",
            "list store --prefix key1 --reverse", "del store key1 absent", "del store --prefix key",
            "find store --subject ann --ns shop", "dump store --ns default", "dump store",
            "stats store --ns shop --json", "check store", "compact store", "backup store copy",
            "backup store copy", "get copy k", "get store", "grants store",
        ]  # fmt: skip
        Path("pairs.jsonl").write_bytes(pairs(30))
        os.mkdir("alone")
        os.mkdir("served")
        self.serve(store="served/store")
        for line in script:
            alone, served = (
                subprocess.run([TAGKV, *line.split()], cwd=folder, capture_output=True, check=False)
                for folder in ("alone", "served")
            )
            self.assertEqual(
                (served.returncode, served.stdout, served.stderr),
                (alone.returncode, alone.stdout, alone.stderr),
                line,
            )
        self.assertEqual(self.connect("served/store.sock")("GET", "k"), b"v")
        self.assertEqual(json.loads(self.tagkv("stats", "served/store", "--json"))["keys"], 2)

    def test_pipes_of_commands_work_and_dev_fd_is_the_callers(self):
        self.serve()
        Path("pairs").write_bytes(pairs(20000))
        self.bash('"$0" load store <(cat pairs); echo -n piped | "$0" put store k')
        self.assertEqual(self.bash('"$0" get store k; "$0" dump store | wc -l'), b"piped20001\n")
        self.assertEqual(self.bash('"$0" list store | head -n 1 | wc -l'), b"1\n")
        self.bash('"$0" list -0 store | xargs -0 -n 4000 -P 3 "$0" del store --')
        self.assertEqual(self.connect()("DBSIZE"), 0)

    def test_a_delete_is_erased_when_the_command_ends(self):
        self.serve("--relaxed")
        self.connect()("SET", "k", "a value to be erased")
        self.tagkv("del", "store", "k")
        self.assertNotIn(b"to be erased", Path("store").read_bytes())

    def test_the_server_is_found_through_links_and_in_deep_folders(self):
        deep = Path(*["a folder with a long name"] * 6)
        deep.mkdir(parents=True)
        self.serve(store=str(deep / "store"))
        os.symlink(deep / "store", "link")
        self.tagkv("put", "link", "k", "v", "--wait", "0")
        self.assertEqual(self.tagkv("get", "store", "k", "--wait", "0", cwd=deep), b"v")

    def test_a_dead_servers_socket_or_a_replaced_file_misleads_nobody(self):
        self.serve().kill()
        self.tagkv("put", "store", "k", "v")
        self.serve()
        self.tagkv("put", "other", "k", "another store's")
        os.rename("other", "store")
        self.assertEqual(self.tagkv("get", "store", "k"), b"another store's")

    @unittest.skipUnless(os.geteuid() == 0, "acts as another user")
    def test_root_reaches_the_owners_server_but_not_another_users_socket(self):
        os.chmod(".", 0o777)
        program = shutil.copy(TAGKV, "tagkv")
        server = self.serve(user=65534, executable=os.path.abspath(program))
        self.tagkv("put", "store", "k", "v", "--wait", "0")
        server.stop()
        os.chown("store", 0, 0)
        with socket.socket(socket.AF_UNIX) as unrelated:
            os.seteuid(65534)
            try:
                unrelated.bind("store.sock")
                unrelated.listen()
            finally:
                os.seteuid(0)
            self.assertEqual(self.tagkv("get", "store", "k"), b"v")
            with unrelated.accept()[0] as visitor:
                self.assertEqual(visitor.recv(100), b"")

    def test_an_encrypted_store_needs_no_passphrase_and_can_be_given_a_new_one(self):
        Path("old").write_text("the old passphrase")
        self.tagkv("init", "store", "--passphrase-file", "old")
        server = self.serve("--passphrase-file", "old")
        self.tagkv("put", "store", "k", "kept secret", start_new_session=True)
        self.assertEqual(self.connect()("GET", "k"), b"kept secret")
        self.tagkv("rekey", "store", "--new-passphrase-file", "/dev/stdin", input=b"the new one")
        server.stop()
        self.assertNotIn(b"kept secret", Path("store").read_bytes())
        words = ["get", "store", "k", "--passphrase-file", "/dev/stdin"]
        self.assertEqual(self.tagkv(*words, input=b"the new one"), b"kept secret")

    def start_load(self):
        """Returns once it is in its transaction, and waiting for more input."""
        loader = self.start(TAGKV, "load", "store", "-", stdin=PIPE, stderr=PIPE, bufsize=0)
        loader.stdin.write(pairs(30000, "unfinished"))
        return loader

    def test_an_interrupted_or_killed_load_changes_nothing_and_readers_go_on_meanwhile(self):
        self.serve()
        reader, writer = self.connect(), self.connect()
        for number in (signal.SIGINT, signal.SIGKILL):
            loader = self.start_load()
            writer.send("SET", "k", "v")
            self.assertIsNone(reader("GET", "unfinished0"))
            loader.send_signal(number)
            loader.stdin.close()
            self.assertEqual(loader.wait(PATIENCE), -number)
            self.assertEqual([writer.read(), writer("DBSIZE")], ["OK", 1])

    def test_stalled_commands_are_cut_off(self):
        self.serve("--max-stall", "1")
        client = self.connect()
        client("SET", "large", "x" * (20 << 20))
        dumper = self.start(TAGKV, "dump", "store", stdout=PIPE, stderr=PIPE)
        dumper.stdout.read(1)
        loader = self.start_load()
        self.assertEqual([client("DEL", "large"), client("DBSIZE")], [1, 0])
        self.assertEqual(loader.wait(PATIENCE), 2)
        self.assertIn(b"gave up waiting", loader.stderr.read())
        wait_until(lambda: b"x" * 4096 not in Path("store").read_bytes(), "the snapshot has ended")
        dumper.communicate()
        self.assertEqual(dumper.returncode, 2)

    def test_a_dump_that_is_read_slowly_gives_way_to_an_erasure(self):
        self.serve("--max-stall", "1")
        client = self.connect()
        client("TAGS.SET", "large", "x" * (40 << 20), "SUBJECT", "ann")
        dumper = self.start(TAGKV, "dump", "store", stdout=PIPE, stderr=PIPE, bufsize=0)
        dumper.stdout.read(1)

        def is_erased():
            reply = client.read() if not client.is_silent() else None
            if isinstance(reply, Error):
                client.send("TAGS.ERASE", "SUBJECT", "ann")
            dumper.stdout.read(1 << 16)
            return isinstance(reply, bytes)

        client.send("TAGS.ERASE", "SUBJECT", "ann")
        wait_until(is_erased, "there is a receipt")
        dumper.communicate()
        self.assertEqual(dumper.returncode, 2)

    def test_a_transaction_that_waits_for_its_user_gives_way_to_waiting_clients(self):
        self.serve("--max-stall", "1000")
        loader = self.start_load()
        self.assertEqual(self.connect().pipeline([("SET", "k", "v"), ("DBSIZE",)]), ["OK", 1])
        self.assertEqual(loader.wait(PATIENCE), 2)

    def test_the_server_stops_though_a_shell_is_open(self):
        server = self.serve()
        shell = self.start(TAGKV, "shell", "store", stdin=PIPE, stdout=PIPE, stderr=PIPE, bufsize=0)
        shell.stdin.write(b"put k v\nbegin\nput k lost\nget k\n")
        self.assertIn(b"lost", shell.stdout.readline())
        server.stop()
        self.assertEqual(shell.wait(PATIENCE), 2)
        self.assertEqual(self.tagkv("get", "store", "k"), b"v")

    def test_the_shell_completes_and_takes_ctrl_c_on_a_terminal(self):
        self.serve()
        self.connect()("SET", "clé-unique", "found it")
        user, terminal = pty.openpty()
        self.addCleanup(os.close, user)
        self.addCleanup(os.close, terminal)
        modes = termios.tcgetattr(terminal)
        streams = {"stdin": terminal, "stdout": terminal, "stderr": terminal}
        shell = self.start("setsid", "--ctty", TAGKV, "shell", "store", **streams)

        def type_and_expect(keys, *texts):
            os.write(user, keys.encode())
            screen = b""
            for text in texts:
                while text.encode() not in screen:
                    self.assertTrue(select.select([user], [], [], PATIENCE)[0], screen)
                    screen += os.read(user, 4096)
                screen = screen.split(text.encode(), 1)[1]
            wait_until(lambda: termios.tcgetattr(terminal) != modes, "it reads keys")

        type_and_expect("", "default> ")
        type_and_expect("get clé\t\n", "found it", "default> ")
        type_and_expect("begin\n", "(transaction)> ")
        type_and_expect("\x03", "aborted the transaction", "default> ")
        os.write(user, b"\x04")
        self.assertEqual(shell.wait(PATIENCE), 0)
        self.assertEqual(termios.tcgetattr(terminal), modes)


if __name__ == "__main__":
    unittest.main()
