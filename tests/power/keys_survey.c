#include "keys_survey.h"

#include "cache.h"
#include "calls.h"
#include "names.h"

#undef KIB
#undef MIB
#undef PAGE_BYTES
#include "base/format.h"

#include <openssl/evp.h>
#include <string.h>

static const struct disk *keyring;
static bool durable_only;

static const void *page_at(size_t page)
{
    static const uint8_t blank[PAGE_BYTES];
    if (page >= keyring->page_count) {
        return blank;
    }
    const struct history *history = &keyring->pages[page].history;
    return (durable_only ? history->durable : history->newest)->bytes;
}

/* `sealed` is followed by its tag. */
static bool unseal(const uint8_t *key, const struct nonce *nonce, const void *header,
                   int header_size, const void *sealed, int size, void *out)
{
    static EVP_CIPHER_CTX *context;
    const EVP_CIPHER *kind = context == NULL ? EVP_aes_256_gcm() : NULL;
    context = context == NULL ? EVP_CIPHER_CTX_new() : context;
    int done = 0;
    return EVP_DecryptInit_ex(context, kind, NULL, key, (const uint8_t *)nonce) == 1 &&
           EVP_DecryptUpdate(context, NULL, &done, header, header_size) == 1 &&
           EVP_DecryptUpdate(context, out, &done, sealed, size) == 1 &&
           EVP_CIPHER_CTX_ctrl(context, EVP_CTRL_GCM_SET_TAG, TAG_BYTES,
                               (uint8_t *)sealed + size) == 1 &&
           EVP_DecryptFinal_ex(context, out, &done) == 1;
}

static bool open_header(const struct keyring_header *header, const char *passphrase,
                        struct keyring_secrets *secrets)
{
    uint8_t key[KEY_BYTES];
    return header->wrapping.cost == 1 &&
           EVP_PBE_scrypt(passphrase, strlen(passphrase), header->wrapping.salt, SALT_BYTES, 2, 8,
                          1, 0, key, sizeof key) == 1 &&
           unseal(key, &(struct nonce){{0}}, &header->identity, sizeof header->identity,
                  &header->wrapping.secrets, sizeof *secrets, secrets);
}

static void count_slot(const uint8_t *master, uint64_t number, struct key_counts *counts)
{
    static const uint8_t no_key[KEY_BYTES];
    size_t destroyed = 0;
    for (size_t side = 0; side < KEYRING_SIDES; side++) {
        const struct key_slot *slot = page_at((number / PAGE_SLOTS + 1) * KEYRING_SIDES + side);
        slot += number % PAGE_SLOTS;
        uint64_t id = (uint64_t)slot->stamp << 32 | number;
        uint8_t key[KEY_BYTES];
        if (memcmp(slot->key, no_key, KEY_BYTES) == 0) {
            continue;
        }
        bool sound = unseal(master, &slot->nonce, &id, sizeof id, slot->key, KEY_BYTES, key);
        destroyed += sound && memcmp(key, no_key, KEY_BYTES) == 0;
        counts->foreign += !sound;
    }
    counts->half_destroyed += destroyed > 0;
    counts->destroyed += destroyed == KEYRING_SIDES;
}

struct key_counts keys_survey(const char *passphrase, bool durable)
{
    keyring = cache_disk(names_find(STORE_PATH ".keys"));
    durable_only = durable;
    const struct keyring_header *header = page_at(0);
    struct keyring_secrets secrets = {0};
    if (!open_header(header, passphrase, &secrets) &&
        !open_header(page_at(1), passphrase, &secrets)) {
        trial_fail("the passphrase '%s' does not open the keyring%s", passphrase,
                   durable ? " that is on the disk" : "");
    }
    struct key_counts counts = {.settled = header->flags == 0 &&
                                           memcmp(header, page_at(1), sizeof *header) == 0};
    for (uint64_t slot = 0; (slot / PAGE_SLOTS + 1) * KEYRING_SIDES < keyring->page_count; slot++) {
        count_slot(secrets.master, slot, &counts);
    }
    return counts;
}
