"""Tenants are kept apart, and subjects' rights can be exercised through the protocol."""

import contextlib
import json
import os
import re
import unittest
from pathlib import Path

from support import Error, ServerTest, wait_until


class Tenants(ServerTest):
    def setUp(self):
        super().setUp()
        self.secret = self.make_tenant("shop")
        clinics = self.make_tenant("clinic")
        self.tagkv("policy", "store", "--audit", "strict")
        self.server = self.serve()
        self.owner = self.connect()
        self.shop = self.log_in("shop", self.secret)
        self.clinic = self.log_in("clinic", clinics)
        self.clinic("TAGS.SET", "diagnosis", "measles", "SUBJECT", "ann")
        self.clinic("CLIENT", "SETNAME", "ward")

    def test_a_tenant_cannot_read_count_or_name_another(self):
        self.clinic("TAGS.ERASE", "SUBJECT", "bob")
        self.owner("TAGS.BACKUP", os.path.abspath("copy"))
        self.assertEqual(self.shop("SET", "mine", 1), "OK")
        self.assertEqual(self.shop("DBSIZE"), 1)
        self.assertEqual(self.shop("KEYS", "*"), [b"mine"])
        self.assertEqual(self.shop("CLIENT", "LIST").count(b"\n"), 1)
        self.assertEqual(self.shop("CLIENT", "KILL", "USER", "clinic"), 0)
        for name in ("clinic", "default", "absent", 1, ""):
            self.assertEqual(self.shop("SELECT", name), "ERR DB index is out of range")
        for words in [
            ("GET", "diagnosis"),
            ("INFO", "everything"),
            ("SCAN", 0),
            ("TAGS.FIND", "SUBJECT", "ann"),
            ("TAGS.EXPORT", "SUBJECT", "ann"),
            ("TAGS.AUDIT",),
            ("TAGS.ERASE", "SUBJECT", "ann"),
            ("FLUSHALL",),
        ]:
            self.assertNotIsInstance(self.shop(*words), Error, words)
            hints = (
                f"clinic|ward|diagnosis|measles|connected_clients|others|{self.folder}|entry [0-9]"
            )
            self.assertNotRegex(self.shop.heard.decode(), hints)
        for words in [("ALL-NAMESPACES",), ("NS", "clinic"), ("AS", "owner")]:
            self.assertIsInstance(self.shop("TAGS.EXPORT", "SUBJECT", "ann", *words), Error)
        for words in [
            ("TAGS.BACKUP", "/x"),
            ("TAGS.COMPACT",),
            ("TAGS.VERIFY",),
            ("TAGS.COMMAND", *"12345678"),
        ]:
            self.assert_error(self.shop(*words), "^NOPERM only the store's owner")
        self.assertEqual(self.clinic("GET", "diagnosis"), b"measles")

    def test_a_tenant_on_the_owners_socket_cannot_become_the_owner_again(self):
        self.shop("RESET")
        self.assert_error(self.shop("DBSIZE"), "^NOAUTH")

    def test_select_takes_a_name_for_which_there_is_a_grant(self):
        self.assertEqual(self.owner("SELECT", "clinic"), "OK")
        self.assertEqual(self.owner("GET", "diagnosis"), b"measles")
        self.tagkv("grant", "store", "shop", "read", "--ns", "clinic")
        self.assertEqual(self.shop("SELECT", "clinic"), "OK")
        self.assertEqual(self.shop("GET", "diagnosis"), b"measles")
        for words in [
            ("SET", "k", 1),
            ("DEL", "diagnosis"),
            ("FLUSHDB",),
            ("EXPIRE", "diagnosis", 1),
        ]:
            self.assert_error(self.shop(*words), "^NOPERM")
        self.assertEqual([self.shop("SELECT", 0), self.shop("DBSIZE")], ["OK", 0])

    def test_revocation_holds_at_once_for_open_connections(self):
        self.shop.pipeline([("MULTI",), ("SET", "k", 1)])
        self.tagkv("revoke", "store", "shop", "--ns", "shop")
        self.assert_error(self.shop("EXEC")[0], "^NOPERM")
        for words in [("GET", "k"), ("DBSIZE",), ("KEYS", "*"), ("TAGS.EXPORT", "SUBJECT", "ann")]:
            self.assert_error(self.shop(*words), "^NOPERM")

    def test_a_connection_does_not_inherit_a_name_that_is_used_again(self):
        self.tagkv("revoke", "store", "shop", "--delete")
        self.tagkv("grant", "store", "shop", "read,manage,audit", "--ns", "shop")
        self.tagkv("grant", "store", "shop", "read", "--ns", "clinic")
        self.make_secret("shop")
        for words in [("GET", "k"), ("SELECT", "clinic"), ("TAGS.EXPORT", "SUBJECT", "ann")]:
            self.assert_error(self.shop(*words), "^NOPERM")

    def test_a_quota_refuses_only_the_writes_that_pass_it(self):
        self.tagkv("ns", "set", "store", "shop", "--max-keys", "2")
        replies = self.shop.pipeline([("SET", key, 1) for key in "abca"])
        self.assertEqual(
            [isinstance(reply, Error) for reply in replies], [False, False, True, False]
        )

    def test_logins_and_accesses_are_in_the_log_under_their_principal(self):
        self.connect()("AUTH", "clinic", "not the right secret")
        self.clinic.pipeline([("GET", "diagnosis")] * 3)
        events = [
            json.loads(line)
            for line in self.owner("TAGS.AUDIT", "PRINCIPAL", "clinic").splitlines()
        ]
        self.assertEqual(
            [(event["action"], event["outcome"]) for event in events],
            [("login", "done"), ("write", "done"), ("login", "refused")] + [("read", "done")] * 3,
        )
        self.assertEqual(json.loads(self.owner("TAGS.VERIFY"))["chain"], "sound")

    def test_the_owners_flushall_is_refused_while_a_tenant_has_keys(self):
        self.owner.pipeline([("SET", "k", 1), ("SELECT", 3), ("SET", "k", 1)])
        self.assert_error(self.owner("FLUSHALL"), "'clinic' has keys.*nothing was flushed")
        self.assertEqual([self.owner("DBSIZE"), self.clinic("DBSIZE")], [1, 1])
        self.assertEqual(self.owner.pipeline([("SELECT", "clinic"), ("FLUSHALL",)]), ["OK"] * 2)
        for name in (0, 3, "clinic"):
            self.assertEqual(self.owner.pipeline([("SELECT", name), ("DBSIZE",)]), ["OK", 0])

    def test_a_flush_that_would_leave_some_keys_is_refused(self):
        self.tagkv("grant", "store", "shop", "read,write", "--ns", "clinic", "--purpose", "ads")
        self.shop.pipeline([("SELECT", "clinic"), ("TAGS.PURPOSE", "ads")])
        self.assertEqual(self.shop("TAGS.SET", "offer", 1, "PURPOSE", "ads"), "OK")
        self.assert_error(self.shop("FLUSHDB"), "^NOPERM")
        self.shop.pipeline([("MULTI",), ("FLUSHDB",), ("GET", "offer")])
        flushed, got = self.shop("EXEC")
        self.assert_error(flushed, "^NOPERM")
        self.assertEqual([got, self.clinic("DBSIZE")], [b"1", 2])


class Subjects(ServerTest):
    def setUp(self):
        super().setUp()
        secret = self.make_tenant("shop")
        self.server = self.serve()
        self.shop = self.log_in("shop", secret)
        terms = ["PURPOSE", "billing", "PURPOSE", "ads"]
        self.assertEqual(
            self.shop("TAGS.SET", "mail", "ann@example.org", "SUBJECT", "ann", *terms), "OK"
        )

    def meta(self, key):
        reply = self.shop("TAGS.META", key, "PURPOSE", "billing")
        return {name.decode(): value for name, value in zip(reply[::2], reply[1::2], strict=True)}

    def test_a_record_is_read_only_for_its_purposes_and_not_after_an_objection(self):
        self.assert_error(self.shop("GET", "mail"), "^NOPERM")
        self.assertEqual(self.shop("TAGS.GET", "mail", "PURPOSE", "ads"), b"ann@example.org")
        replies = self.shop.pipeline([("GET", "absent"), ("GET", "mail"), ("GET", "absent")])
        self.assertEqual([reply is None for reply in replies], [True, False, True])
        replies = self.shop.pipeline(
            [("TAGS.PURPOSE", "ads"), ("GET", "mail"), ("TAGS.PURPOSE", "other"), ("GET", "mail")]
        )
        self.assertEqual((replies[1], type(replies[3])), (b"ann@example.org", Error))
        self.assertEqual(self.shop("TAGS.FIND", "PURPOSE", "ads"), [b"mail"])
        self.assertEqual(self.shop("TAGS.OBJECT", "SUBJECT", "ann", "PURPOSE", "ads"), "OK")
        self.assert_error(self.shop("TAGS.GET", "mail", "PURPOSE", "ads"), "^NOPERM")
        self.assertEqual(self.shop("TAGS.FIND", "PURPOSE", "ads"), [])
        self.assert_error(self.shop("TAGS.PURPOSE", "a\nb"), "^ERR")
        self.assertEqual(self.shop("TAGS.PURPOSE"), b"other")

    def test_plain_commands_keep_the_subject_and_terms(self):
        self.shop("TAGS.PURPOSE", "billing")
        self.shop.pipeline([("SET", "mail", 1), ("INCR", "mail"), ("RENAME", "mail", "moved")])
        change = ["REMOVE", "PURPOSE", "ads", "ORIGIN", "form", "PXAT", 4102444800000]
        self.assertEqual(self.shop("TAGS.AMEND", "moved", *change), 1)
        self.assertEqual(self.shop("TAGS.AMEND", "absent", *change), 0)
        meta = self.meta("moved")
        self.assertEqual(
            [meta[name] for name in ("subject", "purpose", "origin", "expires")],
            [b"ann", [b"billing"], [b"form"], 4102444800000],
        )
        for words in [
            ("SUBJECT",),
            ("SUBJECT", ""),
            ("COLOUR", "red"),
            ("ADD", "PURPOSE"),
            ("EX", 0),
        ]:
            self.assertIsInstance(self.shop("TAGS.SET", "new", "v", *words), Error)
        self.assertEqual(self.shop("EXISTS", "new"), 0)

    def test_set_takes_the_namespaces_time_to_live(self):
        self.tagkv("ns", "set", "store", "shop", "--ttl", "1h")
        self.shop.pipeline([("SET", "a", 1), ("SET", "b", 1), ("PERSIST", "b")])
        self.assertIn(self.shop("TTL", "a"), range(3000, 3601))
        self.assertEqual(self.shop("TTL", "b"), -1)

    def memory_holds(self, text):
        """Whether the server's writable memory does, apart from the store's mapping."""
        pid = self.server.process.pid
        with open(f"/proc/{pid}/mem", "rb", 0) as memory:
            for line in Path(f"/proc/{pid}/maps").read_text().splitlines():
                found = re.match(r"(\w+)-(\w+) rw-p", line)
                start, end = (int(found[1], 16), int(found[2], 16)) if found else (0, 0)
                if not 0 < end - start <= 32 << 20:
                    continue
                with contextlib.suppress(OSError):  # it was unmapped after it was listed
                    if text in os.pread(memory.fileno(), end - start, start):
                        return True
        return False

    def test_an_erased_subject_is_in_no_file_and_no_log(self):
        export = json.loads(self.shop("TAGS.EXPORT", "SUBJECT", "ann"))
        self.assertEqual([record["value"] for record in export["records"]], ["ann@example.org"])
        self.assertIn(
            b"ann@example.org", self.shop("TAGS.EXPORT", "SUBJECT", "ann", "FORMAT", "csv")
        )
        twice = ["EXPIRES-WITHIN", "1d", "EXPIRES-WITHIN", "9d"]
        self.assert_error(self.shop("TAGS.ERASE", *twice), "only one")
        self.assertEqual(json.loads(self.shop("TAGS.ERASE", "SUBJECT", "ann"))["records"], 1)
        self.assertEqual(self.shop("DBSIZE"), 0)
        for file in filter(Path.is_file, Path().iterdir()):
            self.assertNotIn(b"ann@example.org", file.read_bytes(), file)

    def test_buffers_keep_nothing_of_requests_and_replies(self):
        if (
            b"libasan" in (maps := Path(f"/proc/{self.server.process.pid}/maps").read_bytes())
            or b"libtsan" in maps
        ):
            self.skipTest("a sanitizer's memory is too large to search")
        text = b"<passing through>"
        self.shop.socket.sendall(b"*2\r\n$4\r\nECHO\r\n$%d\r\n" % (len(text) * 9000) + text * 9000)
        wait_until(lambda: self.memory_holds(text), "the search finds what is held")
        self.shop.socket.sendall(b"\r\n")
        self.assertEqual(self.shop.read(), text * 9000)
        self.shop("PING")
        self.assertFalse(self.memory_holds(text * 16))  # a register that was saved may hold a few

    def test_watch_notices_expiry_erasure_flushes_and_other_commands(self):
        def expire():
            wait_until(lambda: other("EXISTS", "k") == 0, "it expires")

        other = self.connect()
        other("SELECT", "shop")
        for change, life in [
            (expire, 300),
            (lambda: other("TAGS.ERASE", "SUBJECT", "bob"), 10**6),
            (lambda: other("FLUSHDB"), 10**6),
            (lambda: self.tagkv("put", "store", "k", "new", "--ns", "shop"), 10**6),
            (None, 10**6),
        ]:
            self.shop.pipeline(
                [("TAGS.SET", "k", "v", "SUBJECT", "bob", "PX", life), ("WATCH", "k")]
            )
            if change:
                change()
            else:
                self.connect()("SET", "k", "in another namespace")
            reply = self.shop.pipeline([("MULTI",), ("SET", "done", 1), ("EXEC",)])[-1]
            self.assertEqual(reply, None if change else ["OK"])

    def test_the_owner_backs_up_and_compacts_while_others_write(self):
        owner = self.connect()
        self.fill(self.shop, 3000)
        copy = os.path.abspath("copy")
        owner.send("TAGS.BACKUP", copy)
        owner.send("TAGS.COMPACT")
        for i in range(50):
            self.assertEqual(self.shop("INCR", "n"), i + 1)
        self.assertEqual([owner.read(), owner.read()], ["OK", "OK"])
        self.assertEqual(self.tagkv("get", "copy", "key2999", "--ns", "shop"), b"v")
        self.assert_error(owner("TAGS.BACKUP", copy), "exists")
        self.assert_error(owner("TAGS.BACKUP", "relative"), "absolute")


if __name__ == "__main__":
    unittest.main()
