#include "crypto/workspace.h"

#include "base/bits.h"
#include "base/error.h"
#include "base/inline.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

tags_status workspace_create(struct keyring *ring, struct workspace **workspace)
{
    struct workspace *made = calloc(1, sizeof *made);
    if (made == NULL) {
        return fail_system(ENOMEM, ring->file.path, "use the keyring");
    }
    made->ring = ring;
    tags_status status = secret_random(&made->next_nonce, sizeof made->next_nonce);
    if (status == TAGS_OK && !is_zero(ring->secrets.label_key, KEY_BYTES)) {
        status = cipher_set_block_key(&made->label_cipher, ring->secrets.label_key);
    }
    if (status == TAGS_OK) {
        *workspace = made;
    } else {
        workspace_destroy(made);
    }
    return status;
}

void workspace_destroy(struct workspace *workspace)
{
    if (workspace == NULL) {
        return;
    }
    for (size_t i = 0; i < WORKSPACE_CIPHERS; i++) {
        cipher_destroy(&workspace->recent[i].cipher);
    }
    cipher_destroy(&workspace->label_cipher);
    arena_destroy(&workspace->plaintext);
    free(workspace);
}

/* The place of the cipher that has the key; or else of the one that has been idle longest. */
static size_t place_for(const struct workspace *workspace, uint64_t key)
{
    size_t at = 0;
    while (at < WORKSPACE_CIPHERS - 1 && workspace->recent[at].key != key) {
        at++;
    }
    return at;
}

static NEVER_INLINE tags_status load(struct workspace *workspace, struct keyed_cipher *keyed,
                                     uint64_t id)
{
    uint8_t key[KEY_BYTES];
    tags_status status = keyring_find(workspace->ring, id, key);
    if (status == TAGS_OK) {
        status = cipher_set_key(&keyed->cipher, key);
        keyed->key = status == TAGS_OK ? id : 0;
    }
    explicit_bzero(key, sizeof key);
    return status;
}

tags_status workspace_cipher(struct workspace *workspace, uint64_t key, struct cipher **cipher)
{
    struct keyed_cipher *recent = workspace->recent;
    size_t at = place_for(workspace, key);
    if (recent[at].key != key || key == 0) {
        TRY(load(workspace, &recent[at], key));
    }
    for (; at > 0; at--) {
        struct keyed_cipher spare = recent[at];
        recent[at] = recent[at - 1];
        recent[at - 1] = spare;
    }
    *cipher = &recent[0].cipher;
    return TAGS_OK;
}

NEVER_INLINE tags_status workspace_has(const struct workspace *workspace, uint64_t key)
{
    return key != 0 && workspace->recent[place_for(workspace, key)].key == key
               ? TAGS_OK
               : keyring_has(workspace->ring, key);
}
