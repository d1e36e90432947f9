#include "crypto/cipher.h"

#include "base/error.h"

#include <openssl/core_names.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <string.h>

#define SCRYPT_BLOCK_FACTOR 8 /* which makes each of its N blocks 1 KiB */

static tags_status fail_openssl(void)
{
    return fail_plainly(TAGS_NO_MEMORY, "OpenSSL failed: it lacks memory, or AES-256 or scrypt");
}

static tags_status set_key(struct cipher *cipher, const EVP_CIPHER *kind, const uint8_t *key)
{
    bool fresh = cipher->context == NULL; /* naming the kind again would fetch it again */
    cipher->context = fresh ? EVP_CIPHER_CTX_new() : cipher->context;
    if (cipher->context == NULL ||
        EVP_EncryptInit_ex2(cipher->context, fresh ? kind : NULL, key, NULL, NULL) != 1) {
        cipher_destroy(cipher);
        return fail_openssl();
    }
    return TAGS_OK;
}

tags_status cipher_set_key(struct cipher *cipher, const uint8_t key[KEY_BYTES])
{
    return set_key(cipher, EVP_aes_256_gcm(), key);
}

void cipher_destroy(struct cipher *cipher)
{
    EVP_CIPHER_CTX_free(cipher->context);
    cipher->context = NULL;
}

static bool begin(struct cipher *cipher, const struct nonce *nonce, bool encrypt,
                  const OSSL_PARAM *settings)
{
    return EVP_CipherInit_ex2(cipher->context, NULL, NULL, (const uint8_t *)nonce, encrypt,
                              settings) == 1;
}

/* Without `out`, the bytes are a header. */
static bool feed(struct cipher *cipher, tags_bytes in, uint8_t *out)
{
    int size = 0;
    return in.size == 0 ||
           EVP_CipherUpdate(cipher->context, out, &size, in.data, (int)in.size) == 1;
}

static bool finish(struct cipher *cipher)
{
    int size = 0;
    uint8_t nothing[1];
    return EVP_CipherFinal_ex(cipher->context, nothing, &size) == 1;
}

tags_status cipher_seal(struct cipher *cipher, const struct message *message, void *out,
                        uint8_t tag[TAG_BYTES])
{
    OSSL_PARAM wanted[] = {OSSL_PARAM_octet_string(OSSL_CIPHER_PARAM_AEAD_TAG, tag, TAG_BYTES),
                           OSSL_PARAM_END};
    bool done = begin(cipher, message->nonce, true, NULL) && feed(cipher, message->header, NULL) &&
                feed(cipher, message->body, out) &&
                feed(cipher, message->more, (uint8_t *)out + message->body.size) &&
                finish(cipher) && EVP_CIPHER_CTX_get_params(cipher->context, wanted) == 1;
    return done ? TAGS_OK : fail_openssl();
}

bool cipher_open(struct cipher *cipher, const struct message *message, void *out,
                 const uint8_t tag[TAG_BYTES])
{
    uint8_t claimed[TAG_BYTES];
    memcpy(claimed, tag, sizeof claimed);
    OSSL_PARAM given[] = {OSSL_PARAM_octet_string(OSSL_CIPHER_PARAM_AEAD_TAG, claimed, TAG_BYTES),
                          OSSL_PARAM_END};
    return begin(cipher, message->nonce, false, given) && feed(cipher, message->header, NULL) &&
           feed(cipher, message->body, out) && finish(cipher);
}

bool cipher_peek(struct cipher *cipher, const struct nonce *nonce, tags_bytes start, void *out)
{
    return begin(cipher, nonce, false, NULL) && feed(cipher, start, out);
}

tags_status cipher_set_block_key(struct cipher *cipher, const uint8_t key[KEY_BYTES])
{
    return set_key(cipher, EVP_aes_256_ecb(), key);
}

/* With a key and a whole block, OpenSSL has no way to fail. */
uint64_t cipher_scramble(struct cipher *cipher, uint64_t word)
{
    uint64_t in[2] = {word};
    uint64_t out[2] = {0};
    EVP_Cipher(cipher->context, (uint8_t *)out, (const uint8_t *)in, sizeof in);
    return out[0];
}

/* What shows that a key came from these three. */
static bool prove(const uint8_t key[KEY_BYTES], tags_bytes passphrase,
                  const uint8_t salt[SALT_BYTES], uint32_t cost, uint8_t proof[KEY_BYTES])
{
    uint8_t recipe[KEY_BYTES + SALT_BYTES + sizeof cost];
    memcpy(mempcpy(mempcpy(recipe, key, KEY_BYTES), salt, SALT_BYTES), &cost, sizeof cost);
    bool proved = HMAC(EVP_sha256(), recipe, sizeof recipe, passphrase.data, passphrase.size, proof,
                       NULL) != NULL;
    explicit_bzero(recipe, sizeof recipe);
    return proved;
}

tags_status cipher_derive(struct cipher *cipher, tags_bytes passphrase,
                          const uint8_t salt[SALT_BYTES], uint32_t cost, tags_memo *memo)
{
    tags_memo own = {0};
    uint8_t proof[KEY_BYTES];
    tags_memo *kept = memo != NULL ? memo : &own;
    bool derived =
        (prove(kept->key, passphrase, salt, cost, proof) &&
         memcmp(proof, kept->proof, KEY_BYTES) == 0) ||
        (EVP_PBE_scrypt(passphrase.data, passphrase.size, salt, SALT_BYTES, UINT64_C(1) << cost,
                        SCRYPT_BLOCK_FACTOR, 1, (KIB << cost) + MIB, kept->key, KEY_BYTES) == 1 &&
         prove(kept->key, passphrase, salt, cost, kept->proof));
    tags_status status = derived ? cipher_set_key(cipher, kept->key) : fail_openssl();
    explicit_bzero(&own, sizeof own);
    return status;
}
