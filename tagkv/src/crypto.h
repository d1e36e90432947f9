/* Keyed hashes and random bytes, from OpenSSL. */
#ifndef TAGKV_CRYPTO_H
#define TAGKV_CRYPTO_H

#include "layout.h"

/* HMAC-SHA256. */
tags_status keyed_digest(const uint8_t key[MAC_BYTES], tags_bytes bytes, uint8_t digest[MAC_BYTES]);

tags_status random_fill(void *bytes, size_t size);

#endif
