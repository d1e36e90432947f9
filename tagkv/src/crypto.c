#include "crypto.h"

#include <openssl/hmac.h>
#include <openssl/rand.h>

tags_status keyed_digest(const uint8_t key[MAC_BYTES], tags_bytes bytes, uint8_t digest[MAC_BYTES])
{
    return HMAC(EVP_sha256(), key, MAC_BYTES, bytes.data, bytes.size, digest, NULL) != NULL
               ? TAGS_OK
               : tags_fail(TAGS_NO_MEMORY, "OpenSSL could not compute a keyed hash");
}

tags_status random_fill(void *bytes, size_t size)
{
    return RAND_priv_bytes(bytes, (int)size) == 1
               ? TAGS_OK
               : tags_fail(TAGS_IO, "OpenSSL could not make random bytes");
}
