"""Seeded random requests get the same bytes from tagkv as from redis-server. $SEEDS runs more."""

import os
import random
import subprocess
import unittest

from support import Error, ServerTest, accepts, encode, wait_until

KEYS = ["a", "b", "c", "ab", "n", "", "a*", b"\0\r\n\xff"]
INTEGERS = [0, 1, -1, 2, 3, -3, 7, 100, -100, 2**63 - 1, -(2**63)]
NOT_INTEGERS = ["", "x", "01", "+1", "-0", " 1", "1.5", 2**63, "-"]
FLOATS = ["1.5", "-0.25", "3e2", "1e-20", "0x10", "inf", "nan", "1e5000", " 1", "1 ", ".5", "-0.0"]
PATTERNS = ["*", "a*", "?", "*b", "[a-c]", "[^a]*", "a\\*", "[c-a]?", "[ab", "?*?", "a[\\*]", "\\"]
# Times are far apart, or long past, so that no answer depends on when it is asked.
YEAR_2100 = 4102444800
BAD_TIMES = [0, -5, "x", 2**63 - 1]


class Script:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.pick = self.random.choice
        self.lifetimes = iter(self.random.sample(range(1000, 10**8, 1000), 20000))

    def key(self):
        return self.pick(KEYS)

    def keys(self):
        return [self.key() for _ in range(self.random.randint(1, 4))]

    def integer(self):
        return self.pick(NOT_INTEGERS if self.random.random() < 0.1 else INTEGERS)

    def value(self):
        noise = self.random.randbytes(self.pick([1, 5, 300, 5000]))
        return self.pick([self.integer(), self.pick(FLOATS), "hello", noise])

    def time(self, form):
        if self.random.random() < 0.15:
            return self.pick(BAD_TIMES[: 3 if form == "PXAT" else 4])
        scale = 1000 if form.startswith("P") else 1
        if form.endswith("AT"):
            return self.pick([1, YEAR_2100, YEAR_2100 + 9]) * scale + self.pick([0, 499, 500])
        return next(self.lifetimes) * scale

    def options(self, words):
        chosen = []
        for word in self.random.choices(words, k=self.pick([0, 1, 1, 2, 3])):
            chosen += [word.lower(), self.time(word)] if word[:2] in ("EX", "PX") else [word]
        return chosen

    def expire(self):
        name, form = self.pick(
            [("EXPIRE", "EX"), ("PEXPIRE", "PX"), ("EXPIREAT", "EXAT"), ("PEXPIREAT", "PXAT")]
        )
        return [name, self.key(), self.time(form), *self.options(["NX", "XX", "GT", "LT", "Z"])]

    def request(self):
        key, value, pick = self.key(), self.value(), self.pick
        times = ["EX", "PX", "EXAT", "PXAT"]
        words = pick([
            lambda: ["SET", key, value],
            lambda: ["set", key, value, *self.options(["NX", "XX", "GET", "KEEPTTL", "Z", *times])],
            lambda: ["GETEX", key, *self.options(["PERSIST", "NX", *times])],
            lambda: pick([["SETEX", key, self.time("EX")], ["PSETEX", key, self.time("PX")]]) + [value],
            lambda: [pick(["SETNX", "GETSET", "APPEND"]), key, value],
            lambda: [pick(["GET", "GETDEL", "STRLEN", "TYPE", "INCR", "DECR", "PERSIST"]), key],
            lambda: [pick(["MGET", "DEL", "UNLINK", "EXISTS", "TOUCH"]), *self.keys()],
            lambda: [pick(["MSET", "MSETNX"]), *[w for k in self.keys() for w in (k, self.value())]],
            lambda: [pick(["INCRBY", "DECRBY"]), key, self.integer()],
            lambda: ["INCRBYFLOAT", key, pick(FLOATS)],
            lambda: [pick(["GETRANGE", "SUBSTR"]), key, self.integer(), self.integer()],
            lambda: ["SETRANGE", key, pick([0, 1, 9, 400, -1, "x"]), pick([value, ""])],
            lambda: [pick(["RENAME", "RENAMENX"]), key, self.key()],
            self.expire,
            lambda: [pick(["TTL", "PTTL", "EXPIRETIME", "PEXPIRETIME"]), key],
            lambda: pick([["PING"], ["PING", value], ["ECHO", value], ["UNWATCH"]]),
        ])()  # fmt: skip
        if self.random.random() < 0.04:
            words = words[:-1] if len(words) > 1 and pick([True, False]) else [*words, "extra"]
        return words

    def step(self):
        """Requests that one client sends together."""
        roll = self.random.random()
        if roll < 0.1:
            queued = [self.request() for _ in range(self.random.randint(0, 4))]
            queued += self.pick([[], [], [], [["MULTI"]], [["WATCH", "a"]]])
            return [["MULTI"], *queued, [self.pick(["EXEC", "EXEC", "EXEC", "DISCARD"])]]
        if roll < 0.17:
            return [["WATCH", *self.keys()]]
        if roll < 0.22:
            name = self.pick(["GET", "SET"])
            return [[name, k] + [self.value()] * (name == "SET") for k in self.keys()]
        if roll < 0.26:
            return [self.pick([["KEYS", self.pick(PATTERNS)], ["DBSIZE"], ["EXEC"], ["DISCARD"]])]
        if roll < 0.27:
            return [
                self.pick(
                    [["FLUSHDB"], ["FLUSHALL"], ["FLUSHDB", "x"], ["SELECT", 1], ["SELECT", 0]]
                )
            ]
        return [self.request() for _ in range(self.random.randint(1, 3))]


def agree(words, ours, theirs):
    """For replies whose bytes differ: the clocks' readings do, and the orders of keys."""
    name = words[0].upper()
    if isinstance(ours, Error) or type(ours) is not type(theirs):
        return False
    if name == "KEYS":
        return sorted(ours) == sorted(theirs)
    if name in ("TTL", "PTTL", "EXPIRETIME", "PEXPIRETIME") and min(ours, theirs) > 0:
        is_exact = "EXPIRETIME" in name and theirs >= YEAR_2100 * (1000 if name[0] == "P" else 1)
        return not is_exact and abs(ours - theirs) < (60000 if name[0] == "P" else 60)
    return False


class AgainstRedis(ServerTest):
    def setUp(self):
        super().setUp()
        self.serve()
        options = ["--port", "0", "--unixsocket", "redis.sock", "--save", ""]
        self.start("redis-server", *options, stdout=subprocess.DEVNULL)
        wait_until(lambda: accepts("redis.sock"), "Redis listens")

    def pair(self):
        return self.connect("store.sock"), self.connect("redis.sock")

    def compare(self, pair, requests, context):
        ours, theirs = pair
        for connection in pair:
            connection.socket.sendall(b"".join(encode(*words) for words in requests))
        queued = []
        for words in requests:
            mine, other = ours.read(), theirs.read()
            queued += [words] if other == "QUEUED" else []
            if ours.heard == theirs.heard:
                continue
            parts = [(words, mine, other)]
            if words == ["EXEC"] and isinstance(mine, list) and isinstance(other, list):
                parts = [
                    part for part in zip(queued, mine, other, strict=True) if part[1] != part[2]
                ]
            self.assertTrue(
                parts and all(agree(*part) for part in parts),
                f"{context}: {requests!r:.900}: {words!r:.200}: {ours.heard!r:.300} != {theirs.heard!r:.300}",
            )

    def test_random_requests_from_two_clients_get_the_same_replies(self):
        for seed in range(int(os.environ.get("SEEDS", "3"))):
            script = Script(seed)
            pairs = [self.pair(), self.pair()]
            for connection in pairs[1]:
                self.assertEqual(connection("HELLO", 3)[b"proto"], 3)
            self.compare(pairs[0], [["FLUSHALL"]], seed)
            for step in range(2500):
                requests = script.step()
                self.compare(script.pick(pairs), requests, f"seed {seed}, step {step}")
                # Redis counts a key that was set already expired, until something looks at it.
                pairs[0][1].pipeline([("EXISTS", *KEYS)])
                pairs[1][1].pipeline([("EXISTS", *KEYS)])

    def test_lines_of_words_are_read_alike(self):
        lines = [
            b"PING\n",
            b"\r\n  set  k 'it\\'s' \r\n",
            b"get k\r\n",
            b'ECHO "\\x41\\x4g\\n\\q\\""\r\n',
            b'ECHO a"b c"\r\n',
            b"ECHO ''\r\n",
            b'ECHO "open\r\n',
        ]
        ours, theirs = self.pair()
        for line in lines:
            ours.socket.sendall(line)
            theirs.socket.sendall(line)
            self.assertEqual(ours.read(), theirs.read(), line)

    def test_odd_cursors_and_a_wrong_exec_get_the_same_replies(self):
        cursors = [-1, "+0", "00", "", " 0", "0 ", "-0", "-", "0x1", 2**64 - 1, 2**64]
        pair = self.pair()
        self.compare(pair, [["SCAN", cursor] for cursor in cursors], "cursors")
        wrong = ["EXEC", "x"]
        self.compare(pair, [wrong, ["MULTI"], ["SET", "k", 1], wrong, ["GET", "k"], ["EXEC"]], "")

    def test_settings_are_found_in_any_letter_case(self):
        patterns = [["DataBases"], ["DATAB*"], ["Save", "save"], ["sav?", "SAVE"], [""]]
        self.compare(self.pair(), [["CONFIG", "GET", *words] for words in patterns], "settings")

    def test_each_command_has_the_arity_and_the_keys_that_it_has_in_redis(self):
        ours, theirs = self.pair()
        shared = [row for row in ours("COMMAND") if not row[0].startswith(b"tags.")]
        self.assertGreater(len(shared), 50)
        for row in shared:
            (other,) = theirs("COMMAND", "INFO", row[0])
            self.assertEqual(row[:2] + row[3:6], other[:2] + other[3:6])


if __name__ == "__main__":
    unittest.main()
