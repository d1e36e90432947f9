"""What is run. A step is one command, and figures are compared only within a step."""

from dataclasses import dataclass

LEAST_RECORDS = 100  # that tags-bench accepts
TINY_DIVISOR = 100


@dataclass(frozen=True)
class Step:
    name: str  # SUITE/PART
    records: int
    runs: int
    seconds: int  # roughly, on two cores; it sets the timeout
    engines: str = ""  # separated by commas, or empty for all
    workloads: str = ""  # likewise
    slow: bool = False  # runs only with --slow, or when it is named
    shrinks: bool = True  # can run with --tiny
    needs: str = ""  # an option of tags-bench, whose value is a path that the user gives

    @property
    def suite(self) -> str:
        return self.name.partition("/")[0]

    @property
    def tiny_records(self) -> int:
        return max(self.records // TINY_DIVISOR, LEAST_RECORDS)

    def command(self) -> list[str]:
        """The path that the step needs is left as its option's name, in capitals."""
        if self.suite == "cli":
            return ["bench/cli.sh", "--json", "BIN_DIR", str(self.records)]
        words = ["tags-bench", self.suite, "--json"]
        for option, value in (
            ("records", self.records),
            ("runs", self.runs),
            ("engines", self.engines),
            ("workloads", self.workloads),
            (self.needs, self.needs.upper()),
        ):
            if value:
                words += [f"--{option}", str(value)]
        return words


MILLION = 1_000_000
PEERS = "tagkv,tkrzw,lmdb,leveldb"
FUSE = "tagfs,ext4-fuse,ext4-fuse-wb,ext4"
KV_BATCHED = "insert,overwrite,delete,get"
KV_RATES = f"{KV_BATCHED},get-missing,get-batch,insert-single"
KV_FIGURES = (
    "two-readers,file-size,load-memory,slowest-put,open-after-close,open-after-kill,"
    "scale-insert,scale-overwrite,scale-delete,scale-get"
)
YCSB_CORE = "load,a,b,c,d,f"
YCSB_SIZES = ",".join(
    f"{call}-{size}"
    for call in ("put", "get")
    for size in ("10b", "100b", "1k", "16k", "128k", "1m")
)
YCSB_CAPPED = "capped-load,capped-a,capped-c,capped-uniform"
FS_SMALL = "create,read,delete"
FS_TREE = "tar,git-status,find,rm-r"
SERVER_PLAIN = "set,set-32,get,get-32,mixed,relaxed-set,relaxed-set-32"
SERVER_TLS = "tls-set,tls-get,tls-get-32"
SERVER_WAITS = "set-99.9,set-slowest,get-99.9,get-slowest,memory,memory-per-client"


def by_wall(workloads: str) -> str:
    return ",".join(f"{workload}-wall" for workload in workloads.split(","))


SERVER_ROWS = f"{SERVER_PLAIN},{by_wall(SERVER_PLAIN)},{SERVER_WAITS}"

# The README's figures come first. Together, the steps that are not slow must fit in 20 minutes.
STEPS = (
    Step("kv/main", 10 * MILLION, 3, 260, "tagkv,tkrzw", f"{KV_RATES},{KV_FIGURES}"),
    Step("kv/leveldb", 10 * MILLION, 1, 100, "tagkv,leveldb", "insert,get,delete"),
    Step("fs/main", 10_000, 3, 140, f"{FUSE},tagfs-secure,tagfs-encrypted,gocryptfs"),
    Step("kv/durable", 20_000, 3, 20, "", "insert-durable,durable-threads"),
    Step("ycsb/main", MILLION, 3, 80, "tagkv,tkrzw", YCSB_CORE),
    Step("privacy/main", MILLION, 1, 80),
    Step("server/main", 100_000, 1, 80, "", SERVER_ROWS),
    Step("graph/main", 10 * MILLION, 3, 30),
    Step("wide/main", MILLION, 1, 110, PEERS),
    Step("tenants/main", MILLION, 3, 40),
    Step("cli/main", 2 * MILLION, 3, 55),
    Step("ycsb/scans", MILLION, 1, 35, "tagkv,leveldb,lmdb", "e,scan"),
    Step("ycsb/sizes", MILLION // 2, 1, 35, "tagkv,leveldb", YCSB_SIZES),
    Step("kv/churn", 10 * MILLION, 1, 55, "tagkv", "file-size-overwritten"),
    Step("kv/peers", 10 * MILLION, 1, 600, "tagkv,rocksdb,lmdb", KV_RATES, slow=True),
    Step(
        "kv/device",
        2 * MILLION,
        3,
        60,
        "tagkv,tagkv-device",
        f"{KV_BATCHED},insert-durable",
        slow=True,
        needs="device",
    ),
    Step("ycsb/peers", MILLION, 1, 150, "tagkv,leveldb,rocksdb,lmdb", YCSB_CORE, slow=True),
    Step("ycsb/capped", MILLION, 1, 120, "tagkv,leveldb", YCSB_CAPPED, slow=True, shrinks=False),
    Step("wide/large", 10 * MILLION, 1, 1700, PEERS, slow=True),
    Step("server/tls", 100_000, 3, 60, "tagkv,redis", SERVER_TLS, slow=True),
    Step("fs/many", 100_000, 1, 150, "tagfs,fuse2fs,ext4", FS_SMALL, slow=True),
    Step("fs/writes", 10_000, 1, 30, "tagfs,ext4-fuse,ext4", "randw-4k,append", slow=True),
    Step("fs/million", 10_000, 1, 70, "tagfs,ext4", "million", slow=True),
    Step("fs/tree", 15_000, 1, 90, FUSE, FS_TREE, slow=True, needs="tree"),
    Step("fs/openssl", 10_000, 1, 450, FUSE, "openssl", slow=True, shrinks=False, needs="openssl"),
    Step("cli/large", 10 * MILLION, 3, 240, slow=True),
)
SUITES = tuple(dict.fromkeys(step.suite for step in STEPS))


def choose(names: list[str], slow: bool) -> list[Step]:
    """Each name is that of a suite or of a step. No names means every suite."""
    for name in names:
        if name not in SUITES and all(step.name != name for step in STEPS):
            raise ValueError(f"no suite or step '{name}'; see --list")
    return [
        step
        for step in STEPS
        if step.name in names or (step.suite in (names or SUITES) and (slow or not step.slow))
    ]
