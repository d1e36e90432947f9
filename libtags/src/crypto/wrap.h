/* The keyring's two layers of wrapping: keys under the master key, and that under a passphrase. */
#ifndef TAGS_WRAP_H
#define TAGS_WRAP_H

#include "base/bits.h"
#include "crypto/cipher.h"

#include <string.h>

static inline uint64_t slot_of_key(uint64_t id)
{
    return (uint32_t)id;
}

static inline uint64_t key_id(uint64_t slot, uint32_t stamp)
{
    return (uint64_t)stamp << 32 | slot;
}

/* The two sides take turns page by page, after the two headers. */
static inline uint64_t slot_offset(uint64_t slot, unsigned side)
{
    return ((slot / PAGE_SLOTS + 1) * KEYRING_SIDES + side) * PAGE_BYTES +
           slot % PAGE_SLOTS * sizeof(struct key_slot);
}

/* A destroyed key is a key of zeroes, wrapped like any other, so damage never looks like one. */
static inline bool is_destroyed(const uint8_t key[KEY_BYTES])
{
    return is_zero(key, KEY_BYTES);
}

/* The slot's stamp and nonce must be filled in. */
tags_status wrap_key(struct cipher *master, uint64_t number, const uint8_t key[KEY_BYTES],
                     struct key_slot *slot);

/* Returns false if the slot is empty or not authentic. */
bool unwrap_key(struct cipher *master, uint64_t number, const struct key_slot *slot,
                uint8_t key[KEY_BYTES]);

/* Fills in the header's cost, salt and sealed secrets. A `cost` of 0 is the default. */
tags_status wrap_secrets(const struct keyring_secrets *secrets, tags_bytes passphrase,
                         uint32_t cost, struct keyring_header *header);

tags_status unwrap_secrets(const struct keyring_header *header, const char *path,
                           const tags_options *options, struct keyring_secrets *secrets);

#endif
