"""Three servers behind nutcracker, set up as docs/server.md describes."""

import json
import os
import socket
import unittest
from pathlib import Path

from support import ServerTest, accepts, wait_until

SHARDS = ["one", "two", "three"]


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Shards(ServerTest):
    def setUp(self):
        super().setUp()
        secret = os.urandom(16).hex()
        Path("secret").write_text(secret)
        self.ports = []
        for store in SHARDS:
            self.tagkv("ns", "create", store, "shop")
            self.tagkv("grant", store, "shop", "read,write,manage", "--ns", "shop")
            self.tagkv("secret", store, "shop", "--secret-file", "secret")
            self.ports.append(self.serve("--listen", "127.0.0.1:0", store=store).port)
        servers = [
            f"127.0.0.1:{port}:1 {name}" for port, name in zip(self.ports, SHARDS, strict=True)
        ]
        Path("shop.yml").write_text(
            f"shop:\n  listen: {self.folder}/proxy.sock 0600\n  redis: true\n"
            f'  redis_auth: "shop:{secret}"\n  distribution: ketama\n  hash_tag: "{{}}"\n'
            "  auto_eject_hosts: false\n  servers:\n" + "".join(f"    - {s}\n" for s in servers)
        )
        self.start(
            "nutcracker", "-c", "shop.yml", "-o", "log", "-a", "127.0.0.1", "-s", str(free_port())
        )
        wait_until(lambda: accepts("proxy.sock"), "nutcracker listens")
        self.proxy = self.connect("proxy.sock")
        self.assertEqual(self.proxy("AUTH", f"shop:{secret}"), "OK")
        self.shards = [self.log_in("shop", secret, port) for port in self.ports]

    def test_keys_are_spread_and_commands_for_several_reach_them_all(self):
        keys = [os.urandom(8).hex() for _ in range(300)]
        self.assertEqual(self.proxy("MSET", *[word for key in keys for word in (key, key)]), "OK")
        sizes = [shard("DBSIZE") for shard in self.shards]
        self.assertTrue(sum(sizes) == 300 and min(sizes) > 0, sizes)
        self.assertEqual(self.proxy("MGET", *keys), [key.encode() for key in keys])
        replies = self.proxy.pipeline([("INCR", "n"), ("EXPIRE", "n", 100), ("GET", "n")])
        self.assertEqual(replies, [1, 1, b"1"])
        self.assertEqual(self.proxy("DEL", *keys), 300)

    def test_records_go_through_the_proxy_and_an_erasure_to_every_shard(self):
        keys = [os.urandom(8).hex() for _ in range(150)]
        for key in keys:
            terms = ["SUBJECT", "ann", "PURPOSE", "billing"]
            self.assertEqual(self.proxy("EVAL", "TAGS.SET", 1, key, "ann's data", *terms), "OK")
        self.proxy("EVAL", "TAGS.SET", 1, "other", "bob's data", "SUBJECT", "bob")
        self.assert_error(self.proxy("GET", keys[0]), "^NOPERM")
        self.assertEqual(
            self.proxy("EVAL", "TAGS.GET", 1, keys[0], "PURPOSE", "billing"), b"ann's data"
        )
        receipts = [json.loads(shard("TAGS.ERASE", "SUBJECT", "ann")) for shard in self.shards]
        self.assertEqual(sum(receipt["records"] for receipt in receipts), 150)
        self.assertEqual(self.proxy("MGET", *keys, "other"), [None] * 150 + [b"bob's data"])
        for store in SHARDS:
            self.assertNotIn(b"ann's data", Path(store).read_bytes())


if __name__ == "__main__":
    unittest.main()
