#include "mask.h"

#include "trail.h"

#include <openssl/evp.h>

static tags_status cipher_failed(void)
{
    return tags_fail(TAGS_NO_MEMORY, "OpenSSL could not mask a key in the audit log");
}

static tags_status turn_to(struct masker *masker, uint64_t subject)
{
    tags_id id = tags_unpack_snode(subject);
    tags_info info = {0};
    masker->subject = 0;
    masker->card = (struct card){.name = ""};
    tags_status status = tags_get_info(masker->annex.group, id, &info);
    TRY(status == TAGS_BAD_ID ? TAGS_OK : status);
    TRY(is_destroyed(&info) ? TAGS_OK : subject_read_card(&masker->annex, id, &masker->card));
    if (is_id(masker->card.subject)) {
        const EVP_CIPHER *kind = masker->cipher == NULL ? EVP_aes_128_ecb() : NULL;
        masker->cipher = masker->cipher == NULL ? EVP_CIPHER_CTX_new() : masker->cipher;
        if (masker->cipher == NULL ||
            EVP_EncryptInit_ex2(masker->cipher, kind, masker->card.stored.secret, NULL, NULL) !=
                1) {
            return cipher_failed();
        }
    }
    masker->subject = subject;
    return TAGS_OK;
}

tags_status mask_note(struct masker *masker, uint64_t number, uint64_t offset,
                      struct stored_note *note)
{
    TRY(masker->subject == subject_of(note) ? TAGS_OK : turn_to(masker, subject_of(note)));
    if (!is_id(masker->card.subject) || !has_key(note)) {
        note->key = (tags_veil){0};
        return TAGS_OK;
    }
    const uint64_t place[2] = {number, offset};
    uint8_t mask[2 * sizeof place]; /* OpenSSL asks for a block to spare */
    int size = 0;
    if (EVP_EncryptUpdate(masker->cipher, mask, &size, (const uint8_t *)place, sizeof place) != 1) {
        return cipher_failed();
    }
    for (size_t i = 0; i < sizeof note->key.bytes; i++) {
        note->key.bytes[i] ^= mask[i];
    }
    return TAGS_OK;
}

void masker_free(struct masker *masker)
{
    EVP_CIPHER_CTX_free(masker->cipher);
}
