"""The tables of the page, and the project's targets: a bar to hold, and a goal to work towards."""

from dataclasses import dataclass

from . import steps


@dataclass(frozen=True)
class Target:
    bar: float
    goal: float | None = None
    at_most: bool = False

    def is_met(self, figure: float) -> bool:
        return figure <= self.bar if self.at_most else figure >= self.bar


@dataclass(frozen=True)
class Table:
    """With peers, a target is for our ratio to the best of them; without, for the figure itself."""

    step: str
    ours: str
    peers: tuple[str, ...]
    rows: dict[str, Target | None]
    beside: tuple[str, ...] = ()  # shown, and not compared
    is_cost: bool = False  # the peer is Tags without a feature, so that less than 1x is no loss
    usage: tuple[str, ...] = ("cpu_s",)  # fields of ours and the best peer's rows


def rows(workloads: str, target: Target | None = None) -> dict[str, Target | None]:
    return dict.fromkeys(workloads.split(","), target)


def at_most(bar: float, goal: float) -> Target:
    return Target(bar, goal, at_most=True)


KV = {
    "insert": Target(2, 4),
    "overwrite": Target(1.5, 2.5),
    "delete": Target(2, 4),
    "get": Target(1.3, 2),
    "get-missing": Target(1.5, 2),
    "get-batch": Target(3, 6),
} | rows("insert-single", Target(1.3, 2))
KV_FIGURES = (
    rows("two-readers", Target(1.7, 1.9))
    | rows("file-size", at_most(2, 1.4))
    | rows("load-memory", at_most(512, 256))
    | rows("slowest-put", at_most(100, 10))
    | rows("open-after-close", at_most(10, 2))
    | rows("open-after-kill", at_most(2000, 300))
    | rows("scale-insert,scale-overwrite,scale-delete,scale-get", at_most(2, 1.3))
)
YCSB = rows("load") | rows("a,b,c,d,f", Target(1.3, 2))
WIDE = rows(
    ",".join(
        f"{shape}-{call}"
        for shape in ("sequential", "skewed", "long", "mixed")
        for call in ("insert", "get", "overwrite", "delete")
    )
    + ",cold-get,cold-get-all,cold-overwrite,cold-delete"
    + ",aged-churn,aged-get,aged-insert,aged-delete"
)
FS = (
    rows(steps.FS_SMALL, Target(2.5, 4))
    | rows("seqr,randr", Target(1.2, 2))
    | rows("seqw,randw", Target(0.9, 1.5))
)
CLI = rows("load,true,get,put,del,stats,list,dump,compact") | rows(
    ",".join(
        f"{command}-{cache}"
        for command in ("cat", "check", "dd", "backup", "salvage")
        for cache in ("warm", "cold")
    )
)

PAR = Target(1, 2)
FUSE = ("ext4-fuse", "ext4-fuse-wb")
EXT4 = ("ext4",)
WIDE_PEERS = ("tkrzw", "lmdb", "leveldb")
DISK = ("cpu_s", "disk_bytes")
MEMORY = ("cpu_s", "peak_anonymous_bytes")

TABLES = {
    "kv": Table("kv/main", "tagkv", ("tkrzw",), KV, usage=DISK),
    "kv-leveldb": Table("kv/leveldb", "tagkv", ("leveldb",), rows("insert,get,delete"), usage=DISK),
    "kv-peers": Table("kv/peers", "tagkv", ("rocksdb", "lmdb"), KV),
    "kv-durable": Table(
        "kv/durable",
        "tagkv",
        ("leveldb", "rocksdb", "lmdb", "tkrzw"),
        rows("insert-durable", Target(1, 1.4)),
        usage=(),
    ),
    "kv-figures": Table("kv/main", "tagkv", (), KV_FIGURES),
    "kv-threads": Table("kv/durable", "tagkv", (), rows("durable-threads", Target(5, 10))),
    "kv-churn": Table("kv/churn", "tagkv", (), rows("file-size-overwritten", at_most(2, 1.4))),
    "kv-device": Table(
        "kv/device",
        "tagkv-device",
        ("tagkv",),
        rows(f"{steps.KV_BATCHED},insert-durable"),
        is_cost=True,
    ),
    "ycsb": Table("ycsb/main", "tagkv", ("tkrzw",), YCSB),
    "ycsb-peers": Table("ycsb/peers", "tagkv", ("leveldb", "rocksdb", "lmdb"), YCSB),
    "ycsb-scans": Table("ycsb/scans", "tagkv", ("leveldb",), rows("e,scan", PAR)),
    "ycsb-scans-lmdb": Table("ycsb/scans", "tagkv", ("lmdb",), rows("e,scan")),
    "ycsb-sizes": Table("ycsb/sizes", "tagkv", ("leveldb",), rows(steps.YCSB_SIZES, PAR)),
    "ycsb-capped": Table("ycsb/capped", "tagkv", ("leveldb",), rows(steps.YCSB_CAPPED, PAR)),
    "wide": Table("wide/main", "tagkv", WIDE_PEERS, WIDE, usage=DISK),
    "wide-large": Table("wide/large", "tagkv", WIDE_PEERS, WIDE, usage=DISK),
    "tenants": Table(
        "tenants/main", "tagkv", ("alone",), rows("get", Target(0.9, 0.97)), is_cost=True
    ),
    "tenants-busy": Table("tenants/main", "tagkv", (), rows("busy-median,busy-99.9,busy-slowest")),
    "privacy-cost": Table(
        "privacy/main",
        "tagkv",
        ("plain",),
        rows("ycsb-a", Target(0.5, 0.75)),
        beside=("tagkv-crypt", "tagkv-audit"),
        is_cost=True,
    ),
    "privacy": Table(
        "privacy/main",
        "tagkv",
        ("sqlite",),
        rows("controller,customer,processor,regulator", Target(3, 10)) | rows("erase"),
        usage=DISK,
    ),
    "privacy-expiry": Table("privacy/main", "tagkv", (), rows("expire", at_most(1000, 200))),
    "server": Table(
        "server/main",
        "tagkv",
        ("redis",),
        rows(steps.SERVER_PLAIN, PAR) | rows("mixed"),
        usage=(),
    ),
    "server-wall": Table(
        "server/main", "tagkv", ("redis",), rows(steps.by_wall(steps.SERVER_PLAIN)), usage=()
    ),
    "server-waits": Table("server/main", "tagkv", ("redis",), rows(steps.SERVER_WAITS), usage=()),
    "server-audit": Table(
        "server/main",
        "tagkv-audited",
        ("tagkv",),
        rows(steps.by_wall("set,get,mixed"), Target(0.5, 0.8)),
        is_cost=True,
    ),
    "server-tls": Table("server/tls", "tagkv", ("redis",), rows(steps.SERVER_TLS), usage=()),
    "fs": Table("fs/main", "tagfs", FUSE, FS, beside=("tagfs-secure", "ext4")),
    "fs-encrypted": Table(
        "fs/main", "tagfs-encrypted", ("gocryptfs",), rows(",".join(FS), Target(2, 4))
    ),
    "fs-many": Table("fs/many", "tagfs", ("fuse2fs",), rows(steps.FS_SMALL), EXT4),
    "fs-writes": Table("fs/writes", "tagfs", ("ext4-fuse",), rows("randw-4k,append"), EXT4),
    "fs-million": Table("fs/million", "tagfs", EXT4, rows("million"), is_cost=True, usage=MEMORY),
    "fs-tree": Table("fs/tree", "tagfs", FUSE, rows(steps.FS_TREE), EXT4),
    "fs-openssl": Table("fs/openssl", "tagfs", FUSE, rows("openssl", Target(1)), EXT4),
    "graph": Table(
        "graph/main", "tags", ("sqlite",), rows("load,follow,walk", Target(3, 10)), usage=DISK
    ),
    "graph-alloc": Table(
        "graph/main", "tags", ("jemalloc",), rows("alloc", Target(0.5, 1)) | rows("alloc-leaf")
    ),
    "cli": Table("cli/main", "tagkv", (), CLI),
    "cli-large": Table("cli/large", "tagkv", (), CLI),
}
