/* All that writes to a keyring. docs/design.md argues why a crash at each step is safe. */
#include "crypto/keyring.h"

#include "base/checksum.h"
#include "base/error.h"
#include "crypto/owner.h"
#include "crypto/secret.h"
#include "crypto/wrap.h"

#define MAX_SLOTS (UINT64_C(1) << 32)

static const uint8_t no_key[KEY_BYTES];

/* ---- Headers ---- */

static void renew_header(struct keyring *ring)
{
    ring->header.serial++;
    ring->header.checksum = keyring_checksum(&ring->header);
}

/* The sync also covers whatever else has been written to this side. */
static tags_status write_header(struct keyring *ring, unsigned side)
{
    TRY(keyfile_write(&ring->file, side * PAGE_BYTES, &ring->header, sizeof ring->header));
    return keyfile_sync(&ring->file);
}

/*
 * Comes before the first change to the header. A writer that was killed may have left side 1 in the
 * page cache only, and that side must be whole while side 0 is written.
 */
static tags_status steady_header(struct keyring *ring)
{
    return write_header(ring, 1);
}

static tags_status store_header(struct keyring *ring)
{
    renew_header(ring);
    TRY(write_header(ring, 0));
    return write_header(ring, 1);
}

/* ---- Passes over every slot ---- */

typedef struct key_slot page_pair[KEYRING_SIDES][PAGE_SLOTS];

/* Gives each slot's sound side to the other. Where both are sound, destruction wins. */
static void mend_slot(struct keyring *ring, uint64_t number, struct key_slot *one,
                      struct key_slot *two)
{
    uint8_t key[KEY_BYTES];
    if (memcmp(one, two, sizeof *one) == 0) {
        return;
    }
    if (unwrap_key(&ring->writer, number, one, key)) {
        *two = *one; /* side 0 is the first to be destroyed */
    } else if (unwrap_key(&ring->writer, number, two, key)) {
        *one = *two;
    } else { /* a crash cut it short before it was used, or it is lost */
        *one = (struct key_slot){.stamp = one->stamp | two->stamp};
        *two = *one;
    }
    explicit_bzero(key, sizeof key);
}

/* Writes even the pages that look right, since a failed sync may have left them in the cache. */
static tags_status mend_sides(struct keyring *ring)
{
    uint64_t count = 0;
    TRY(keyring_count(ring, &count));
    for (uint64_t first = 0; first < count; first += PAGE_SLOTS) {
        page_pair slots;
        size_t used = min_u64(count - first, PAGE_SLOTS);
        TRY(keyfile_read(&ring->file, slot_offset(first, 0), slots, sizeof slots));
        for (size_t i = 0; i < used; i++) {
            mend_slot(ring, first + i, &slots[0][i], &slots[1][i]);
        }
        TRY(keyfile_write(&ring->file, slot_offset(first, 0), slots,
                          PAGE_BYTES + used * sizeof **slots));
    }
    return keyfile_sync(&ring->file);
}

/* Leaves nothing that another master key wraps. */
static tags_status finish_rekey(struct keyring *ring)
{
    TRY(mend_sides(ring));
    ring->header.flags &= ~(uint32_t)KEYRING_REKEYING;
    return store_header(ring);
}

/* ---- Taking turns ---- */

static tags_status catch_up(struct keyring *ring)
{
    unsigned other = 0;
    TRY(keyring_load_header(&ring->file, &ring->header, &other));
    if (memcmp(ring->header.wrapping.salt, ring->salt, SALT_BYTES) != 0) {
        return fail(TAGS_LOCKED, "%s: " REKEYED_ADVICE, ring->file.path);
    }
    bool rekeying = (ring->header.flags & KEYRING_REKEYING) != 0;
    if (other != KEYRING_SIDES || rekeying) {
        unsigned first = other == 0; /* what we go by may be in the page cache only */
        TRY(write_header(ring, first));
        TRY(write_header(ring, 1 - first));
    }
    return rekeying ? finish_rekey(ring) : TAGS_OK;
}

/* Whatever this returns, end_change must follow. */
static tags_status begin_change(struct keyring *ring)
{
    pthread_mutex_lock(&ring->change_lock);
    tags_status status = ring->unborn ? TAGS_OK : keyfile_lock(&ring->file);
    if (status == TAGS_NOT_FOUND) {
        return fail(TAGS_LOCKED, "%s: the keyring has been removed or replaced", ring->file.path);
    }
    return status != TAGS_OK ? status : catch_up(ring);
}

static tags_status end_change(struct keyring *ring, tags_status status)
{
    if (!ring->unborn) {
        keyfile_unlock(&ring->file);
    }
    pthread_mutex_unlock(&ring->change_lock);
    return status;
}

/* ---- New keys ---- */

/* `slots` come filled with random bytes, which give each its stamp, its nonce and its key. */
static tags_status mint_page(struct keyring *ring, uint64_t first, struct key_slot *slots,
                             size_t count, uint64_t *ids)
{
    for (size_t i = 0; i < count; i++) {
        slots[i].stamp += slots[i].stamp == 0;
        ids[i] = key_id(first + i, slots[i].stamp);
        key_cache_put(&ring->cache, ids[i], slots[i].key);
        TRY(wrap_key(&ring->writer, first + i, slots[i].key, &slots[i]));
    }
    for (unsigned side = 0; side < KEYRING_SIDES; side++) {
        TRY(keyfile_write(&ring->file, slot_offset(first, side), slots, count * sizeof *slots));
    }
    return TAGS_OK;
}

/*
 * What an earlier handle minted and left over is never used, since a copy of the keyring has it
 * too. So batches start small, and double.
 */
static tags_status mint_batch(struct keyring *ring)
{
    size_t wanted = clamp_u64(2 * ring->minted_count, 1, LARGEST_BATCH);
    uint64_t first = 0;
    TRY(keyring_count(ring, &first));
    if (first + wanted > MAX_SLOTS) {
        return fail(TAGS_LIMIT, "%s: a keyring gives out at most 2^32 keys", ring->file.path);
    }
    for (size_t done = 0, count = 0; done < wanted; done += count) {
        struct key_slot slots[PAGE_SLOTS];
        count = min_u64(wanted - done, PAGE_SLOTS - (first + done) % PAGE_SLOTS);
        tags_status status = secret_random(slots, count * sizeof *slots);
        if (status == TAGS_OK) {
            status = mint_page(ring, first + done, slots, count, ring->minted + done);
        }
        explicit_bzero(slots, sizeof slots);
        TRY(status);
    }
    TRY(keyfile_sync(&ring->file)); /* before any node is written under one of them */
    ring->minted_count = wanted;
    ring->given_count = 0;
    return TAGS_OK;
}

tags_status keyring_mint(struct keyring *ring, uint64_t *id)
{
    if (ring->given_count == ring->minted_count) {
        tags_status status = begin_change(ring);
        TRY(end_change(ring, status != TAGS_OK ? status : mint_batch(ring)));
    }
    *id = ring->minted[ring->given_count++];
    return TAGS_OK;
}

/* ---- Destruction ---- */

static tags_status destroy_on_side(struct keyring *ring, uint64_t id, unsigned side)
{
    uint64_t number = slot_of_key(id);
    struct key_slot slot;
    uint8_t key[KEY_BYTES];
    TRY(keyfile_read(&ring->file, slot_offset(number, 0), &slot, sizeof slot));
    bool sound = unwrap_key(&ring->writer, number, &slot, key);
    bool wiped = sound && is_destroyed(key);
    explicit_bzero(key, sizeof key);
    if (sound && key_id(number, slot.stamp) != id) {
        return TAGS_OK; /* another's, in a keyring that has gone its own way */
    }
    if (!wiped) {
        slot.stamp = (uint32_t)(id >> 32);
        TRY(secret_random(&slot.nonce, sizeof slot.nonce));
        TRY(wrap_key(&ring->writer, number, no_key, &slot));
    }
    key_cache_put(&ring->cache, id, no_key);
    return keyfile_write(&ring->file, slot_offset(number, side), &slot, sizeof slot);
}

/* The new tally is durable on side 0 before a key is gone from both. */
static tags_status destroy(struct keyring *ring, const uint64_t *ids, size_t count, uint64_t tally)
{
    uint64_t slots = 0;
    TRY(keyring_count(ring, &slots));
    TRY(steady_header(ring));
    ring->header.tally = tally;
    renew_header(ring);
    for (unsigned side = 0; side < KEYRING_SIDES; side++) {
        for (size_t i = 0; i < count; i++) {
            TRY(slot_of_key(ids[i]) < slots ? destroy_on_side(ring, ids[i], side) : TAGS_OK);
        }
        TRY(write_header(ring, side));
    }
    ring->tally = tally;
    return TAGS_OK;
}

tags_status keyring_destroy(struct keyring *ring, const uint64_t *ids, size_t count, uint64_t tally)
{
    tags_status status = begin_change(ring);
    return end_change(ring, status != TAGS_OK ? status : destroy(ring, ids, count, tally));
}

/* ---- A new master key ---- */

/* All that a rekey makes before it writes anything. It lies in secret memory. */
struct successor {
    struct keyring_secrets secrets;
    struct keyring_header header; /* only its wrapping counts */
    struct cipher reader;
    struct cipher writer;
    uint8_t key[KEY_BYTES];
};

static tags_status prepare(const struct keyring *ring, tags_bytes passphrase, uint32_t cost,
                           struct successor *next)
{
    next->header.identity = ring->identity;
    memcpy(next->secrets.label_secret, ring->secrets.label_secret, SECRET_BYTES);
    memcpy(next->secrets.label_key, ring->secrets.label_key, KEY_BYTES);
    TRY(secret_random(next->secrets.master, KEY_BYTES));
    TRY(wrap_secrets(&next->secrets, passphrase, cost, &next->header));
    TRY(cipher_set_key(&next->reader, next->secrets.master));
    return cipher_set_key(&next->writer, next->secrets.master);
}

static tags_status rewrap_side_0(struct keyring *ring, struct successor *next)
{
    uint64_t count = 0;
    TRY(keyring_count(ring, &count));
    for (uint64_t first = 0; first < count; first += PAGE_SLOTS) {
        struct key_slot slots[PAGE_SLOTS];
        struct nonce nonces[PAGE_SLOTS];
        size_t used = min_u64(count - first, PAGE_SLOTS);
        TRY(keyfile_read(&ring->file, slot_offset(first, 0), slots, sizeof slots));
        TRY(secret_random(nonces, sizeof nonces));
        for (size_t i = 0; i < used; i++) {
            if (unwrap_key(&ring->writer, first + i, &slots[i], next->key)) {
                slots[i].nonce = nonces[i];
                TRY(wrap_key(&next->writer, first + i, next->key, &slots[i]));
            } else {
                slots[i] = (struct key_slot){.stamp = slots[i].stamp};
            }
        }
        TRY(keyfile_write(&ring->file, slot_offset(first, 0), slots, used * sizeof *slots));
    }
    return keyfile_sync(&ring->file); /* before the header makes these the only ones that count */
}

static void swap_ciphers(struct cipher *one, struct cipher *two)
{
    struct cipher spare = *one;
    *one = *two;
    *two = spare;
}

/* Until the header changes, side 1 has every key under the old master; from then on, side 0. */
static tags_status rekey(struct keyring *ring, struct successor *next)
{
    TRY(mend_sides(ring));
    TRY(steady_header(ring));
    ring->header.flags |= KEYRING_REKEYING;
    TRY(store_header(ring));
    TRY(rewrap_side_0(ring, next));
    ring->header.wrapping = next->header.wrapping;
    TRY(store_header(ring));
    pthread_mutex_lock(&ring->read_lock);
    swap_ciphers(&ring->reader, &next->reader);
    swap_ciphers(&ring->writer, &next->writer);
    memcpy(ring->secrets.master, next->secrets.master, KEY_BYTES);
    memcpy(ring->salt, ring->header.wrapping.salt, SALT_BYTES);
    pthread_mutex_unlock(&ring->read_lock);
    return finish_rekey(ring);
}

tags_status keyring_rekey(struct keyring *ring, tags_bytes passphrase, uint32_t cost)
{
    struct successor *next = secret_map(sizeof *next);
    if (next == NULL) {
        return fail_plainly(TAGS_NO_MEMORY, "no memory for a new master key");
    }
    tags_status status = prepare(ring, passphrase, cost, next);
    if (status == TAGS_OK) {
        status = begin_change(ring);
        status = end_change(ring, status != TAGS_OK ? status : rekey(ring, next));
    }
    cipher_destroy(&next->reader);
    cipher_destroy(&next->writer);
    secret_unmap(next, sizeof *next, sizeof *next);
    return status;
}

/* ---- Ownership ---- */

static tags_status claim(struct keyring *ring, const char *store)
{
    struct keyring_header claimed = ring->header;
    ring->tally = claimed.tally;
    claimed.flags &= ~(uint32_t)KEYRING_UNBORN;
    TRY(owner_choose(ring->file.path, store, &claimed, &ring->owner));
    if (memcmp(&claimed, &ring->header, sizeof claimed) == 0) {
        return TAGS_OK;
    }
    TRY(steady_header(ring));
    ring->header = claimed;
    return store_header(ring);
}

tags_status keyring_claim(struct keyring *ring, const char *store)
{
    tags_status status = begin_change(ring);
    ring->unborn = false; /* the store exists, so the keyring must stay whatever fails now */
    return end_change(ring, status != TAGS_OK ? status : claim(ring, store));
}
