/* What one group needs to use an encrypted store. It serves one thread at a time. */
#ifndef TAGS_WORKSPACE_H
#define TAGS_WORKSPACE_H

#include "crypto/keyring.h"
#include "crypto/secret.h"

#define WORKSPACE_CIPHERS 4

struct workspace {
    struct keyring *ring;
    struct arena plaintext;
    struct cipher label_cipher; /* has no key if the keyring has none for labels */
    struct nonce next_nonce;
    struct keyed_cipher {
        uint64_t key; /* its ID, or 0 */
        struct cipher cipher;
    } recent[WORKSPACE_CIPHERS]; /* the latest first */
};

tags_status workspace_create(struct keyring *ring, struct workspace **workspace);

/* Accepts NULL. */
void workspace_destroy(struct workspace *workspace);

/* These fail as keyring_find does. The cipher lasts until the next is asked for. */
tags_status workspace_cipher(struct workspace *workspace, uint64_t key, struct cipher **cipher);
tags_status workspace_has(const struct workspace *workspace, uint64_t key);

static inline struct nonce nonce_plus(struct nonce nonce, uint64_t count)
{
    count += (uint64_t)nonce.words[1] << 32 | nonce.words[0];
    return (struct nonce){{(uint32_t)count, (uint32_t)(count >> 32), nonce.words[2]}};
}

/*
 * Returns the first of `count` consecutive nonces. They count up from a random start, which no file
 * holds: so a restored or cloned store does not repeat those of its original.
 */
static inline struct nonce workspace_take_nonces(struct workspace *workspace, uint64_t count)
{
    struct nonce first = workspace->next_nonce;
    workspace->next_nonce = nonce_plus(first, count);
    return first;
}

/* For plaintext that the caller is not given. Both accept NULL, for a plain store. */
static inline uint64_t workspace_mark(const struct workspace *workspace)
{
    return workspace == NULL ? 0 : workspace->plaintext.height;
}

static inline void workspace_rewind(struct workspace *workspace, uint64_t mark)
{
    if (workspace != NULL) {
        arena_rewind(&workspace->plaintext, mark);
    }
}

#endif
