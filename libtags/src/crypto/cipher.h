/* AES-256-GCM and scrypt, from OpenSSL. */
#ifndef TAGS_CIPHER_H
#define TAGS_CIPHER_H

#include "base/format.h"

#include <tags/tags.h>

#include <openssl/types.h>

/* One key, for one thread at a time. Zeroed, it has none. */
struct cipher {
    EVP_CIPHER_CTX *context;
};

tags_status cipher_set_key(struct cipher *cipher, const uint8_t key[KEY_BYTES]);
void cipher_destroy(struct cipher *cipher);

struct message {
    const struct nonce *nonce;
    tags_bytes header; /* authenticated, and not encrypted */
    tags_bytes body;
    tags_bytes more; /* of the body; only when sealing */
};

tags_status cipher_seal(struct cipher *cipher, const struct message *message, void *out,
                        uint8_t tag[TAG_BYTES]);

/* Returns false if the message is not authentic. `out` must then not be used. */
bool cipher_open(struct cipher *cipher, const struct message *message, void *out,
                 const uint8_t tag[TAG_BYTES]);

/* Decrypts the start of a body, and authenticates nothing. */
bool cipher_peek(struct cipher *cipher, const struct nonce *nonce, tags_bytes start, void *out);

/* A permutation of 16-byte blocks, for hiding hashes. It uses a cipher of its own. */
tags_status cipher_set_block_key(struct cipher *cipher, const uint8_t key[KEY_BYTES]);
uint64_t cipher_scramble(struct cipher *cipher, uint64_t word);

/* Keys a cipher from a passphrase, in 2^cost KiB of memory. */
tags_status cipher_derive(struct cipher *cipher, tags_bytes passphrase,
                          const uint8_t salt[SALT_BYTES], uint32_t cost, tags_memo *memo);

#endif
