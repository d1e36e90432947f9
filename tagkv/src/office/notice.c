#include "notice.h"

#include "../crypto.h"
#include "../leaf.h"

#include <openssl/evp.h>

#define SEALING_PURPOSE "objections"

tags_status notice_of_bytes(tagkv_txn *txn, tags_bytes bytes, struct notice *notice)
{
    const struct secrets *secrets = NULL;
    uint8_t digest[MAC_BYTES];
    TRY(office_secrets(txn, txn_is_writing(txn), &secrets));
    TRY(keyed_digest(secrets->ledger_key, bytes, digest));
    notice->size = NOTICE_HASH_BYTES;
    memcpy(notice->stored.hash, digest, NOTICE_HASH_BYTES);
    return TAGS_OK;
}

tags_status notice_of_erasure(tagkv_txn *txn, const tags_veil *subject, struct notice *notice)
{
    struct __attribute__((packed)) {
        uint64_t ns;
        tags_veil subject;
    } what = {.ns = tags_pack_snode(txn->db->keys)};
    if (subject != NULL) {
        what.subject = *subject;
    }
    return notice_of_bytes(txn, (tags_bytes){&what, sizeof what}, notice);
}

/* AES-SIV takes no nonce, so equal objections give equal notices, and its tag serves as a hash. */
static bool run_cipher(const uint8_t key[MAC_BYTES], bool seals, tags_bytes in, uint8_t *out,
                       uint8_t tag[NOTICE_HASH_BYTES])
{
    EVP_CIPHER *kind = EVP_CIPHER_fetch(NULL, "AES-128-SIV", NULL);
    EVP_CIPHER_CTX *cipher = EVP_CIPHER_CTX_new();
    int size = 0;
    bool ok =
        kind != NULL && cipher != NULL &&
        EVP_CipherInit_ex2(cipher, kind, key, NULL, seals, NULL) == 1 &&
        (seals || EVP_CIPHER_CTX_ctrl(cipher, EVP_CTRL_AEAD_SET_TAG, NOTICE_HASH_BYTES, tag) > 0) &&
        EVP_CipherUpdate(cipher, out, &size, in.data, (int)in.size) == 1 &&
        EVP_CipherFinal_ex(cipher, out + size, &size) == 1 &&
        (!seals || EVP_CIPHER_CTX_ctrl(cipher, EVP_CTRL_AEAD_GET_TAG, NOTICE_HASH_BYTES, tag) > 0);
    EVP_CIPHER_CTX_free(cipher);
    EVP_CIPHER_free(kind);
    return ok;
}

static tags_status transform(tagkv_txn *txn, bool seals, tags_bytes in, void *out,
                             uint8_t tag[NOTICE_HASH_BYTES])
{
    const struct secrets *secrets = NULL;
    uint8_t key[MAC_BYTES];
    TRY(office_secrets(txn, false, &secrets));
    TRY(keyed_digest(secrets->ledger_key, (tags_bytes){SEALING_PURPOSE, strlen(SEALING_PURPOSE)},
                     key));
    bool ok = run_cipher(key, seals, in, out, tag);
    explicit_bzero(key, sizeof key);
    if (ok) {
        return TAGS_OK;
    }
    return seals ? tags_fail(TAGS_NO_MEMORY, "OpenSSL could not seal an objection")
                 : tags_fail(TAGS_DAMAGED, "an objection in the ledger cannot be unsealed");
}

tags_status notice_of_objection(tagkv_txn *txn, const struct stored_objection *objection,
                                struct notice *notice)
{
    size_t size = offsetof(struct stored_objection, purpose) + strlen(objection->purpose);
    notice->size = NOTICE_HASH_BYTES + size;
    return transform(txn, true, (tags_bytes){objection, size}, notice->stored.sealed,
                     notice->stored.hash);
}

tags_status notice_unseal(tagkv_txn *txn, const struct notice *notice,
                          struct stored_objection *objection)
{
    uint8_t tag[NOTICE_HASH_BYTES];
    memcpy(tag, notice->stored.hash, sizeof tag);
    *objection = (struct stored_objection){0};
    return transform(txn, false, (tags_bytes){notice->stored.sealed, notice->size - sizeof tag},
                     objection, tag);
}

tags_status notice_decode(tags_bytes bytes, struct notice *notice)
{
    if (bytes.size < NOTICE_HASH_BYTES || bytes.size > sizeof notice->stored) {
        return malformed("an entry of the ledger");
    }
    notice->size = bytes.size;
    memcpy(&notice->stored, bytes.data, bytes.size);
    return TAGS_OK;
}
