/*
 * A key's veil would let someone who has the file confirm a guess at the key, and the log outlives
 * the subject. So the log holds it under a mask, made from a secret on the subject's card and the
 * note's place. Once the card is erased, nothing can take the mask off.
 */
#ifndef TAGKV_AUDIT_MASK_H
#define TAGKV_AUDIT_MASK_H

#include "../records/subject.h"

#include <openssl/types.h>

/* Start it with only `annex.group` and `annex.type`. It remembers the last subject. */
struct masker {
    struct annex annex;
    EVP_CIPHER_CTX *cipher;
    uint64_t subject; /* packed; set it to 0 after tags_release */
    struct card card; /* whose `subject` is no_id() if they have been erased */
};

/*
 * Puts the mask on a note that has a subject, or takes it off, and leaves their card in `masker`.
 * `offset` is the note's in block `number`. The key of an erased subject becomes none.
 */
tags_status mask_note(struct masker *masker, uint64_t number, uint64_t offset,
                      struct stored_note *note);

void masker_free(struct masker *masker);

#endif
