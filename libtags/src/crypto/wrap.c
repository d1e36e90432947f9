#include "crypto/wrap.h"

#include "base/error.h"
#include "crypto/secret.h"

#define DEFAULT_COST 17 /* 128 MiB */

tags_status wrap_key(struct cipher *master, uint64_t number, const uint8_t key[KEY_BYTES],
                     struct key_slot *slot)
{
    uint64_t id = key_id(number, slot->stamp);
    struct message message = {
        .nonce = &slot->nonce, .header = {&id, sizeof id}, .body = {key, KEY_BYTES}};
    return cipher_seal(master, &message, slot->key, slot->tag);
}

bool unwrap_key(struct cipher *master, uint64_t number, const struct key_slot *slot,
                uint8_t key[KEY_BYTES])
{
    uint64_t id = key_id(number, slot->stamp);
    struct message message = {
        .nonce = &slot->nonce, .header = {&id, sizeof id}, .body = {slot->key, KEY_BYTES}};
    return slot->stamp != 0 && cipher_open(master, &message, key, slot->tag);
}

/* Each salt gives a key that seals one message, so the nonce need not vary. */
static struct message message_of(const struct keyring_header *header,
                                 const struct keyring_secrets *secrets)
{
    static const struct nonce only = {{0}};
    return (struct message){.nonce = &only,
                            .header = {&header->identity, sizeof header->identity},
                            .body = {secrets, sizeof *secrets}};
}

tags_status wrap_secrets(const struct keyring_secrets *secrets, tags_bytes passphrase,
                         uint32_t cost, struct keyring_header *header)
{
    if (passphrase.data == NULL || passphrase.size == 0) {
        return fail_plainly(TAGS_INVALID, "a passphrase cannot be empty");
    }
    struct cipher outer = {0};
    struct message message = message_of(header, secrets);
    header->wrapping.cost = cost != 0 ? cost : DEFAULT_COST;
    TRY(secret_random(header->wrapping.salt, SALT_BYTES));
    TRY(cipher_derive(&outer, passphrase, header->wrapping.salt, header->wrapping.cost, NULL));
    tags_status status =
        cipher_seal(&outer, &message, &header->wrapping.secrets, header->wrapping.tag);
    cipher_destroy(&outer);
    return status;
}

tags_status unwrap_secrets(const struct keyring_header *header, const char *path,
                           const tags_options *options, struct keyring_secrets *secrets)
{
    const struct keyring_wrapping *wrapping = &header->wrapping;
    struct cipher outer = {0};
    struct message message = message_of(header, &wrapping->secrets);
    TRY(cipher_derive(&outer, options->passphrase, wrapping->salt, wrapping->cost, options->memo));
    bool opened = cipher_open(&outer, &message, secrets, wrapping->tag);
    cipher_destroy(&outer);
    return opened ? TAGS_OK : fail(TAGS_LOCKED, "%s: wrong passphrase", path);
}
