/*
 * The keyring: a file of random keys, wrapped under a master key that a passphrase guards. All
 * copies of a store share it, from any number of processes.
 *
 * - A key's ID is its slot, which is never reused, below a random stamp. So if a keyring is copied
 *   and both copies grow, neither takes the other's keys for its own.
 * - All is there twice, on two sides that lie in different pages. Whatever replaces anything goes
 *   to side 0, is synced, and then goes to side 1. So a crash or a bad sector spoils at most one.
 * - Writers lock the file for one change at a time. Readers take no lock.
 */
#ifndef TAGS_KEYRING_H
#define TAGS_KEYRING_H

#include "crypto/cipher.h"
#include "crypto/key_cache.h"
#include "device/keyfile.h"

#include <stdatomic.h>

#define LARGEST_BATCH 1024
#define REKEYED_ADVICE "the keyring has been rekeyed; open the store again with the new passphrase"

/* It lies in secret memory. */
struct keyring {
    struct keyfile file;
    struct keyring_identity identity;
    struct keyring_secrets secrets; /* only the master key ever changes, under both locks */
    _Atomic uint64_t tally;         /* as it was at the open, or as this handle has left it */
    char *owner;                    /* set by keyring_claim, if that is another store */
    struct key_cache cache;

    pthread_mutex_t read_lock;
    struct cipher reader;     /* has the master key */
    uint8_t salt[SALT_BYTES]; /* that goes with it */

    pthread_mutex_t change_lock; /* taken first; guards the rest */
    struct cipher writer;
    struct keyring_header header;
    bool unborn;                    /* made by this handle, which still has the file's lock */
    uint64_t minted[LARGEST_BATCH]; /* durable, and known to nobody else */
    size_t minted_count;
    size_t given_count;
};

/* ---- keyring.c ---- */

/* Whether these succeed or not, *ring must be closed. */
tags_status keyring_open(const char *path, const struct keyring_identity *identity,
                         const tags_options *options, bool writable, struct keyring **ring);

/*
 * Makes an unborn keyring for the store that is about to appear at `store`. Until keyring_claim,
 * closing removes it, and after a crash the next creator does. `label_secret` may be NULL.
 */
tags_status keyring_create(const char *path, const char *store, tags_bytes passphrase,
                           uint32_t cost, const uint8_t *label_secret, struct keyring **ring);

/* Accepts NULL. */
void keyring_close(struct keyring *ring);

/* TAGS_ERASED if the key has been destroyed, and TAGS_LOCKED if this keyring never had it. */
tags_status keyring_find(struct keyring *ring, uint64_t id, uint8_t key[KEY_BYTES]);

/* The same, without the key. */
tags_status keyring_has(struct keyring *ring, uint64_t id);

/* Finds the first live key in a slot from `slot` on. Gives 0 if there is none. */
tags_status keyring_next(struct keyring *ring, uint64_t slot, uint64_t *id);

/* Takes the newer of the sound headers. *other is the side that differs from it, if one does. */
tags_status keyring_load_header(const struct keyfile *file, struct keyring_header *header,
                                unsigned *other);

/* How many slots have ever been written to. */
tags_status keyring_count(const struct keyring *ring, uint64_t *count);

/* ---- keyring_change.c ---- */

/* Gives a key that is durable, and that nobody has had. */
tags_status keyring_mint(struct keyring *ring, uint64_t *id);

/* Overwrites keys for good, and sets the tally. It may be repeated. */
tags_status keyring_destroy(struct keyring *ring, const uint64_t *ids, size_t count,
                            uint64_t tally);

tags_status keyring_rekey(struct keyring *ring, tags_bytes passphrase, uint32_t cost);

/*
 * For a writer of the store at `store`. Finishes what a crash interrupted, and records that store
 * as the keyring's own, unless another is.
 */
tags_status keyring_claim(struct keyring *ring, const char *store);

#endif
