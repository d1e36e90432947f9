/* Opening and making a keyring, and finding keys in it. */
#include "crypto/keyring.h"

#include "base/checksum.h"
#include "base/error.h"
#include "crypto/owner.h"
#include "crypto/secret.h"
#include "crypto/wrap.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

static bool has_magic(const struct keyring_header *header)
{
    return memcmp(header->magic, KEYRING_MAGIC, sizeof header->magic) == 0;
}

static bool is_sound(const struct keyring_header *header)
{
    return has_magic(header) && header->version == FORMAT_VERSION &&
           header->checksum == keyring_checksum(header) &&
           header->wrapping.cost - 1 < MAX_PASSPHRASE_COST &&
           header->owner[sizeof header->owner - 1] == '\0';
}

tags_status keyring_load_header(const struct keyfile *file, struct keyring_header *header,
                                unsigned *other)
{
    struct keyring_header sides[KEYRING_SIDES];
    bool is_keyring = false;
    for (unsigned side = 0; side < KEYRING_SIDES; side++) {
        TRY(keyfile_read(file, side * PAGE_BYTES, &sides[side], sizeof *sides));
        is_keyring |= has_magic(&sides[side]);
    }
    unsigned newer =
        !is_sound(&sides[0]) || (is_sound(&sides[1]) && sides[1].serial > sides[0].serial);
    if (!is_sound(&sides[newer])) {
        return fail(TAGS_LOCKED, "%s: %s", file->path,
                    is_keyring ? "both headers of the keyring are damaged; restore it from its copy"
                               : "not a keyring");
    }
    *header = sides[newer];
    *other = memcmp(&sides[0], &sides[1], sizeof *sides) == 0 ? KEYRING_SIDES : 1 - newer;
    return TAGS_OK;
}

/* ---- Opening and closing ---- */

static tags_status allocate(const char *path, struct keyring **ring)
{
    *ring = secret_map(sizeof **ring);
    if (*ring == NULL || !key_cache_init(&(*ring)->cache)) {
        fail_system(ENOMEM, path, "open the keyring");
        return TAGS_NO_MEMORY;
    }
    (*ring)->read_lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    (*ring)->change_lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    return TAGS_OK;
}

static tags_status take_up_header(struct keyring *ring)
{
    ring->identity = ring->header.identity;
    ring->tally = ring->header.tally;
    memcpy(ring->salt, ring->header.wrapping.salt, SALT_BYTES);
    TRY(cipher_set_key(&ring->reader, ring->secrets.master));
    return cipher_set_key(&ring->writer, ring->secrets.master);
}

tags_status keyring_open(const char *path, const struct keyring_identity *identity,
                         const tags_options *options, bool writable, struct keyring **ring)
{
    TRY(allocate(path, ring));
    struct keyring_header *header = &(*ring)->header;
    unsigned other = 0;
    tags_status status = keyfile_open(&(*ring)->file, path, writable);
    if (status == TAGS_NOT_FOUND) {
        return fail(TAGS_LOCKED,
                    "%s: the keyring is missing; one that is kept elsewhere, as is that of a copy "
                    "or a backup, must be named",
                    path);
    }
    TRY(status);
    TRY(keyring_load_header(&(*ring)->file, header, &other));
    if (!same_keyring(&header->identity, identity)) {
        return fail(TAGS_LOCKED, "%s: this is the keyring of another store", path);
    }
    TRY(unwrap_secrets(header, path, options, &(*ring)->secrets));
    return take_up_header(*ring);
}

/* Any keyring but one that was never born may be all that can open some backup. */
static tags_status remove_if_unborn(struct keyfile *file, const char *store)
{
    struct keyring_header header = {0};
    unsigned other = 0;
    TRY(keyfile_lock(file));
    tags_status status = keyring_load_header(file, &header, &other);
    if (status == TAGS_OK && store_uses(store, &header.identity)) {
        return fail_system(EEXIST, store, "create");
    }
    if (status == TAGS_OK && (header.flags & KEYRING_UNBORN) != 0) {
        return keyfile_remove(file);
    }
    return status != TAGS_OK && status != TAGS_LOCKED
               ? status
               : fail(TAGS_LOCKED,
                      "%s exists, and a new keyring replaces nothing; name another, or remove it "
                      "if no store or backup needs it",
                      file->path);
}

static tags_status make_way(const char *path, const char *store)
{
    struct keyfile old;
    tags_status status = keyfile_open(&old, path, true);
    status = status != TAGS_OK ? status : remove_if_unborn(&old, store);
    keyfile_close(&old);
    return status == TAGS_NOT_FOUND ? TAGS_OK : status;
}

tags_status keyring_create(const char *path, const char *store, tags_bytes passphrase,
                           uint32_t cost, const uint8_t *label_secret, struct keyring **ring)
{
    TRY(allocate(path, ring));
    TRY(make_way(path, store));
    struct keyring_secrets *secrets = &(*ring)->secrets;
    struct keyring_header *header = &(*ring)->header;
    *header = (struct keyring_header){.version = FORMAT_VERSION, .flags = KEYRING_UNBORN};
    memcpy(header->magic, KEYRING_MAGIC, sizeof header->magic);
    TRY(secret_random(&header->identity, sizeof header->identity));
    TRY(secret_random(secrets, sizeof *secrets));
    if (label_secret != NULL) { /* its ranks must stay as they are in the plain store */
        memcpy(secrets->label_secret, label_secret, sizeof secrets->label_secret);
        memset(secrets->label_key, 0, sizeof secrets->label_key);
    }
    TRY(wrap_secrets(secrets, passphrase, cost, header));
    TRY(take_up_header(*ring));
    header->checksum = keyring_checksum(header);
    uint8_t pages[KEYRING_SIDES][PAGE_BYTES] = {{0}};
    for (unsigned side = 0; side < KEYRING_SIDES; side++) {
        memcpy(pages[side], header, sizeof *header);
    }
    TRY(keyfile_create(&(*ring)->file, path, pages, sizeof pages));
    (*ring)->unborn = true;
    return TAGS_OK;
}

void keyring_close(struct keyring *ring)
{
    if (ring == NULL) {
        return;
    }
    if (ring->unborn) {
        unlink(ring->file.path); /* if that fails, the next creator removes it */
    }
    keyfile_close(&ring->file);
    cipher_destroy(&ring->reader);
    cipher_destroy(&ring->writer);
    key_cache_destroy(&ring->cache);
    free(ring->owner);
    secret_unmap(ring, sizeof *ring, sizeof *ring);
}

/* ---- Finding keys ---- */

static bool is_blank(const struct key_slot *slot)
{
    return is_zero((const uint8_t *)slot, sizeof *slot);
}

/* Why neither side of a slot that is in use can be unwrapped. */
static tags_status explain_unreadable(struct keyring *ring, uint64_t number)
{
    struct keyring_header header = {0};
    unsigned other = 0;
    TRY(keyring_load_header(&ring->file, &header, &other));
    if (memcmp(header.wrapping.salt, ring->salt, SALT_BYTES) != 0) {
        return fail(TAGS_LOCKED, "%s: " REKEYED_ADVICE, ring->file.path);
    }
    return fail(TAGS_DAMAGED,
                "%s: damaged or forged key at byte %" PRIu64 "; restore the keyring from its copy",
                ring->file.path, slot_offset(number, 0));
}

/* A key that is still on one side has not been destroyed yet. *stamp is 0 for an empty slot. */
static tags_status read_slot(struct keyring *ring, uint64_t number, uint32_t *stamp,
                             uint8_t key[KEY_BYTES])
{
    tags_status status = TAGS_OK;
    bool empty = true;
    *stamp = 0;
    for (unsigned side = 0; side < KEYRING_SIDES; side++) {
        struct key_slot slot = {0};
        tags_status read = keyfile_read(&ring->file, slot_offset(number, side), &slot, sizeof slot);
        status = read != TAGS_OK ? read : status;
        empty &= is_blank(&slot);
        if (read == TAGS_OK && unwrap_key(&ring->reader, number, &slot, key)) {
            *stamp = slot.stamp;
            if (!is_destroyed(key)) {
                return TAGS_OK;
            }
        }
    }
    memset(key, 0, KEY_BYTES);
    if (*stamp != 0 || status != TAGS_OK) {
        return *stamp != 0 ? TAGS_OK : status;
    }
    return empty ? TAGS_OK : explain_unreadable(ring, number);
}

static tags_status load_slot(struct keyring *ring, uint64_t number, uint32_t *stamp,
                             uint8_t key[KEY_BYTES])
{
    pthread_mutex_lock(&ring->read_lock);
    tags_status status = read_slot(ring, number, stamp, key);
    if (status == TAGS_OK && *stamp != 0) {
        key_cache_put(&ring->cache, key_id(number, *stamp), key);
    }
    pthread_mutex_unlock(&ring->read_lock);
    return status;
}

tags_status keyring_find(struct keyring *ring, uint64_t id, uint8_t key[KEY_BYTES])
{
    if (!key_cache_get(&ring->cache, id, key)) {
        uint32_t stamp = 0;
        TRY(load_slot(ring, slot_of_key(id), &stamp, key));
        if (stamp == 0 || key_id(slot_of_key(id), stamp) != id) {
            return fail(TAGS_LOCKED,
                        "%s lacks a key that the store needs: it is older than the store, or is a "
                        "copy that has gone its own way",
                        ring->file.path);
        }
    }
    return is_destroyed(key)
               ? fail_plainly(TAGS_ERASED, "erased: its key was destroyed after this copy was made")
               : TAGS_OK;
}

tags_status keyring_has(struct keyring *ring, uint64_t id)
{
    uint8_t key[KEY_BYTES];
    tags_status status = keyring_find(ring, id, key);
    explicit_bzero(key, sizeof key);
    return status;
}

tags_status keyring_next(struct keyring *ring, uint64_t slot, uint64_t *id)
{
    uint8_t key[KEY_BYTES];
    uint64_t size = 0;
    TRY(keyfile_size(&ring->file, &size));
    for (*id = 0; *id == 0 && slot_offset(slot, 0) < size; slot++) {
        uint32_t stamp = 0;
        if (load_slot(ring, slot, &stamp, key) == TAGS_OK && !is_destroyed(key)) {
            *id = key_id(slot, stamp);
        }
    }
    explicit_bzero(key, sizeof key);
    return TAGS_OK;
}

tags_status keyring_count(const struct keyring *ring, uint64_t *count)
{
    struct key_slot last[KEYRING_SIDES][PAGE_SLOTS];
    uint64_t size = 0;
    TRY(keyfile_size(&ring->file, &size));
    uint64_t first = (max_u64(divide_up(size, sizeof last), 2) - 2) * PAGE_SLOTS;
    TRY(keyfile_read(&ring->file, slot_offset(first, 0), last, sizeof last));
    size_t used = PAGE_SLOTS;
    while (used > 0 && is_blank(&last[0][used - 1]) && is_blank(&last[1][used - 1])) {
        used--;
    }
    *count = first + used;
    return TAGS_OK;
}
