/* Everything that is stored in the file. docs/format.md describes it in prose. */
#ifndef TAGS_FORMAT_H
#define TAGS_FORMAT_H

#include <stddef.h>
#include <stdint.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the format is little-endian");
_Static_assert(sizeof(void *) == 8, "a store needs a 64-bit address space");

#define FORMAT_MAGIC "TAGSTORE"
#define FORMAT_VERSION 3

#define KIB UINT64_C(1024)
#define MIB (1024 * KIB)

/* Units. An "offset" counts bytes from the start of the file; a "line" counts lines from it. */
#define GRANULE_BYTES UINT64_C(16)
#define LINE_BYTES UINT64_C(64)
#define LINE_WORDS 7
#define PAGE_BYTES (4 * KIB) /* the format's own unit, whatever the machine's page size */
#define PAGE_LINES UINT64_C(64)
#define PAGE_ORDER 6
#define RUN_ORDER 8 /* the longest run of lines, and a segment of an edge table */
#define RUN_LINES (UINT64_C(1) << RUN_ORDER)
#define RUN_PAGES (RUN_LINES / PAGE_LINES)
#define CHUNK_PAGES UINT64_C(64)
#define CHUNK_BYTES (CHUNK_PAGES * PAGE_BYTES)

/* An address is an s-node's number above an offset in granules. */
#define GRANULE_BITS 38
#define GRANULE_MASK ((UINT64_C(1) << GRANULE_BITS) - 1)

/* The first chunk holds two headers, the roots and the first lines; the second, the journal. */
#define HEADER_COPIES 2
#define ROOTS_OFFSET (HEADER_COPIES * PAGE_BYTES)
#define POOL_OFFSET (RUN_PAGES * PAGE_BYTES)
#define HOME_OFFSET CHUNK_BYTES
#define HOME_BYTES CHUNK_BYTES
#define FIXED_CHUNKS 2

struct range {
    uint64_t start;
    uint64_t end;
};

/* ---- Header ---- */

#define MAX_LEASES 64
#define SECRET_BYTES 192

/* Random, and the same in a keyring and in every store that uses it. */
struct keyring_identity {
    uint8_t bytes[16];
};

/* A place between two journal records. */
struct journal_mark {
    uint64_t sequence; /* of the record before it */
    uint64_t chain;    /* seeds the next record's checksum; counts up from a random start */
    uint64_t offset;   /* of the next record */
    uint64_t limit;    /* the end of the segment that holds `offset` */
    uint64_t heap_end; /* the least size of the file */
};

struct header {
    char magic[8];
    uint32_t version;
    uint32_t lease_count;
    uint64_t serial; /* the higher copy is the newer */
    char application[16];
    uint64_t seed;                  /* for checksums */
    uint8_t secret[SECRET_BYTES];   /* for the hashes of labels; zero if the keyring has it */
    struct journal_mark checkpoint; /* the lines in the file hold every record before this */
    uint64_t durable;               /* every record up to this sequence has been synced */
    struct range leases[MAX_LEASES];
    struct keyring_identity keyring; /* zero in a plain store */
    uint64_t checksum;
};
_Static_assert(sizeof(struct header) == 1336, "header");

/* ---- Journal ---- */

enum record_kind {
    RECORD_COMMIT = 1, /* followed by `span_count` spans, then by deltas */
    RECORD_JUMP = 2,   /* followed by the range of the next segment */
};

struct record {
    uint64_t checksum; /* of the rest of the record */
    uint32_t words;    /* the size of the whole record */
    uint16_t kind;
    uint16_t chain; /* the low bits of the seed, for finding the records after a damaged one */
    uint32_t span_count;
    uint32_t heap_chunks;
    uint64_t span_checksum; /* of the bytes that the spans cover */
};
_Static_assert(sizeof(struct record) == 32, "record");

/* A span is one word: a length above an offset, both in granules. */
#define SPAN_MAX_BYTES (512 * MIB)

/* A delta is a word of line, flag and mask; the words that the mask names; the line's checksum. */
#define DELTA_MASK 0x7f
#define DELTA_FRESH 0x80 /* words that the mask does not name are zero */
#define DELTA_LINE_SHIFT 8

/* ---- Lines: all that is ever changed in place ---- */

struct line {
    uint64_t words[LINE_WORDS];
    uint64_t seal; /* a checksum in the file; a stamp in memory (see pager.h) */
};
_Static_assert(sizeof(struct line) == LINE_BYTES, "line");

#define FILLS_A_LINE(type) _Static_assert(sizeof(type) == LINE_WORDS * sizeof(uint64_t), #type)

#define WORD_OF(type, member) (offsetof(type, member) / sizeof(uint64_t))

#define SUMMARY_LEVELS 9
#define MAX_SEGMENTS 56

enum root_line {
    ROOT_HEAP = ROOTS_OFFSET / LINE_BYTES, /* struct heap_root */
    ROOT_USAGE,                            /* struct heap_usage */
    ROOT_POOL,                             /* struct pool_root */
    ROOT_POOL_LISTS,                       /* the first free run of lines of each order */
    ROOT_SUMMARY = ROOT_POOL_LISTS + 2,    /* an array for each level */
    ROOT_SNODES = ROOT_SUMMARY + 2,        /* struct registry_root, of struct vertex */
    ROOT_NODES,                            /* the same */
    ROOT_TYPES,                            /* struct registry_root, of struct edge_type */
    ROOT_SEGMENTS,                         /* the journal's segments: pages << 32 | first page */
    ROOT_KEYS = ROOT_SEGMENTS + MAX_SEGMENTS / LINE_WORDS, /* struct keys_root */
    ROOT_END,
};

struct heap_root {
    uint64_t chunks;
    uint64_t chunk_array; /* of struct chunk */
    uint64_t unused[5];
};
FILLS_A_LINE(struct heap_root);

/* Apart, because every commit changes it, and reading an old version of such a line is slow. */
struct heap_usage {
    uint64_t live_bytes;
    uint64_t dead_bytes;
    uint64_t unused[5];
};
FILLS_A_LINE(struct heap_usage);

struct pool_root {
    uint64_t next_line; /* the part of the newest extent that has never been used */
    uint64_t end_line;
    uint64_t spare_pages; /* there and on the free list */
    uint64_t total_pages;
    uint64_t unused[3];
};
FILLS_A_LINE(struct pool_root);

/* One bit for each of a chunk's pages. A page with no bit is in use. */
struct chunk {
    uint64_t free;
    uint64_t dead;       /* freed, and not to be reused until the eraser has been there */
    uint64_t stained;    /* free or dead, and not to be zeroed */
    uint64_t extents;    /* a live node starts here */
    uint64_t slabs;      /* a slab starts here */
    uint64_t dying;      /* a slab with dead slots starts here */
    uint64_t slab_lines; /* the first of 64 lines; that of a slab's first page describes it */
};
FILLS_A_LINE(struct chunk);

#define SLAB_WORDS 2
#define SLAB_CLASSES 47

/* One bit for each slot. A slot with no bit is free, and zero. */
struct slab {
    uint64_t live[SLAB_WORDS];
    uint64_t dead[SLAB_WORDS];
    uint64_t size_class;
    uint64_t owner; /* the s-node that fills it; 0 for any of the small ones */
    uint64_t unused;
};
FILLS_A_LINE(struct slab);

/* The bits of a summary word. Each says that a chunk may have something; its absence, that not. */
#define HINT_ORDER(order) (UINT64_C(1) << (order)) /* a free buddy block of 2^order pages */
#define HINT_DEAD (UINT64_C(1) << 7)
#define HINT_STAINED (UINT64_C(1) << 8)
#define HINT_SPARSE (UINT64_C(1) << 9) /* slabs with too few free slots to have a class hint */
#define HINT_RUN(order) (UINT64_C(1) << (9 + (order))) /* 2^order + 1 free pages; 1 to 5 */
#define HINT_CLASS(size_class) (UINT64_C(1) << (16 + (size_class)))

#define BUCKET_SLOTS 6
#define BUCKET_REACH 8

/* An entry is 34 bits of a label's hash and the offset of the node that holds the label. */
struct bucket {
    uint64_t slots[BUCKET_SLOTS]; /* the high 26 bits of hash, above the offset in granules */
    uint8_t tags[BUCKET_SLOTS];   /* the low 8 */
    uint8_t hops;                 /* which of 8 nearby buckets hold entries that belong here */
    uint8_t filter;               /* the low 3 bits of those entries' hashes, as a set */
};
FILLS_A_LINE(struct bucket);

/* Numbers the lines of an array from 1. A free line holds only the next free number. */
struct registry_root {
    uint64_t array;
    uint64_t highest;
    uint64_t first_free;
    uint64_t count;
    uint64_t unused[3];
};
FILLS_A_LINE(struct registry_root);

#define MAX_SERIAL ((UINT64_C(1) << 56) - 1)

#define TYPES_SNODE 1 /* its leaves are the names of the edge types */
#define ROOT_SNODE 2

/* What changes about an s-node, or about a node that is not a leaf. */
struct vertex {
    uint64_t serial : 56; /* a node's rank in its s-node's list; the last that an s-node gave out */
    uint64_t mode : 8;    /* of an s-node */
    uint32_t generation;  /* 0 in a free line */
    uint32_t incoming;    /* edges to a node; edges to an s-node from outside it */
    union {
        uint64_t bytes;       /* of an s-node: the data of its nodes and the names of its edges */
        uint64_t newest_edge; /* of a node: where its last edge was stored. Only a hint, or 0 */
    };
    uint64_t table;
    uint64_t edges;
    uint32_t next; /* an s-node's nodes form a ring, in which number 0 is the s-node */
    uint32_t previous;
    union {
        uint64_t address; /* of a node */
        uint64_t nodes;   /* of an s-node */
    };
};
FILLS_A_LINE(struct vertex);

struct edge_type {
    uint64_t edges;
    uint64_t generation;  /* 0 in a free line */
    uint64_t name_offset; /* of the leaf that holds its name */
    uint64_t unused[4];
};
FILLS_A_LINE(struct edge_type);

/* Zero in a plain store. A key's ID is its stamp above its slot in the keyring. */
struct keys_root {
    uint64_t by_snode; /* an array of words: each s-node's key */
    uint64_t queue;    /* an array of words: the doomed keys from `dequeued` to `queued` */
    uint64_t lines;    /* of each array */
    uint64_t queued;   /* counts of all time */
    uint64_t dequeued;
    uint64_t tally;  /* see commit/keys.h */
    uint64_t newest; /* the key with the highest slot that the store has used */
};
FILLS_A_LINE(struct keys_root);

/* ---- Nodes: written once ---- */

enum node_role {
    ROLE_PLAIN = 1, /* no label */
    ROLE_LEAF = 2,  /* an edge's label and its destination's bytes */
    ROLE_LINK = 3,  /* an edge's label and its destination's ID */
};

#define SHAPE_ROLE 3U
#define SHAPE_NAMED 4U
#define SHAPE_WIDE 8U        /* a struct node_wide follows; otherwise its fields are in the shape */
#define SHAPE_TYPE_SHIFT 4   /* 8 bits */
#define SHAPE_LABEL_SHIFT 12 /* 8 bits */
#define SHAPE_SIZE_SHIFT 20  /* 12 bits */

/* Data larger than a page has a checksum for each piece, and the head's checksum covers those. */
#define PIECE_BYTES (64 * KIB)

struct node_head {
    uint32_t checksum;
    uint32_t generation;
    uint32_t shape;
};
_Static_assert(sizeof(struct node_head) == 12, "node_head");

struct node_wide {
    uint32_t size;
    uint32_t magic;
    uint16_t label_size;
    uint16_t type;
};
_Static_assert(sizeof(struct node_wide) == 12, "node_wide");

#define KEY_BYTES 32
#define TAG_BYTES 16

struct nonce {
    uint32_t words[3];
};

/* In an encrypted store this follows the heads, and each piece has a tag in place of a checksum. */
struct node_seal {
    uint32_t source; /* the number of its edge's source, or its own; 0 for an s-node's edge */
    struct nonce nonce;
    uint8_t tag[TAG_BYTES];
};
_Static_assert(sizeof(struct node_seal) == 32, "node_seal");

/* Not stored: what a seal's tag covers besides the ciphertext. Only a link's has `dest`. */
struct node_identity {
    uint32_t snode;
    uint32_t source;
    uint32_t generation;
    uint32_t shape; /* the role and SHAPE_NAMED */
    struct node_wide sizes;
    uint32_t zero;
    uint8_t dest[16];
};
_Static_assert(sizeof(struct node_identity) == 48, "node_identity");

/* ---- The keyring, a file of its own: a page of header for each side, then pages of slots ---- */

#define KEYRING_MAGIC "TAGSKEYS"
#define KEYRING_SIDES 2
#define PAGE_SLOTS 64
#define SALT_BYTES 32
#define MAX_PASSPHRASE_COST 20

enum keyring_flag {
    KEYRING_UNBORN = 1,   /* its store may never have got a name */
    KEYRING_REKEYING = 2, /* some slots may be wrapped under another master key */
};

struct keyring_secrets {
    uint8_t master[KEY_BYTES];
    uint8_t label_secret[SECRET_BYTES];
    uint8_t label_key[KEY_BYTES]; /* enciphers the hashes of labels, unless it is zero */
};

struct keyring_wrapping {
    uint32_t cost; /* scrypt's N is 2^cost, with r = 8 and p = 1 */
    uint32_t zero;
    uint8_t salt[SALT_BYTES];
    struct keyring_secrets secrets; /* encrypted */
    uint8_t tag[TAG_BYTES];
};

struct keyring_header {
    char magic[8];
    uint32_t version;
    uint32_t flags;
    uint64_t serial; /* the higher side is the newer */
    struct keyring_identity identity;
    uint64_t tally;
    struct keyring_wrapping wrapping;
    uint64_t home;    /* the checksum of the keyring's own path, when `owner` was set */
    char owner[3072]; /* the path of the store that may destroy keys */
    uint64_t checksum;
};
_Static_assert(sizeof(struct keyring_header) == 3448, "keyring_header");

struct key_slot {
    uint32_t stamp; /* random; 0 in a slot that has never been used */
    struct nonce nonce;
    uint8_t key[KEY_BYTES]; /* encrypted under the master key; zeroes once it is destroyed */
    uint8_t tag[TAG_BYTES];
};
_Static_assert(sizeof(struct key_slot) * PAGE_SLOTS == PAGE_BYTES, "key_slot");

#endif
