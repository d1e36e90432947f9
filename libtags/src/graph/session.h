/*
 * A session translates an ID by encrypting it, as one AES block, under a key of its own. That is
 * the paper's translation table, in constant space: it cannot be forged, and dies with the key.
 */
#ifndef TAGS_SESSION_H
#define TAGS_SESSION_H

#include <tags/tags.h>

#include <openssl/types.h>
#include <pthread.h>

struct tags_session {
    tags_store *store;
    tags_id root;
    unsigned access;
    uint64_t idle_ms;

    pthread_mutex_t lock; /* guards the rest */
    unsigned holders;     /* the handle and each open group */
    bool ended;
    uint64_t last_use_ms;
    EVP_CIPHER_CTX *outward;
    EVP_CIPHER_CTX *inward;
};

tags_status session_create(tags_store *store, tags_id root, unsigned access, uint64_t idle_ms,
                           tags_session **session);

/* Counts as activity. Fails if the session has been closed or has been idle too long. */
tags_status session_touch(tags_session *session);

void session_hold(tags_session *session);
void session_release(tags_session *session);

tags_id session_outward(tags_session *session, tags_id id);
tags_id session_inward(tags_session *session, tags_id id);

#endif
