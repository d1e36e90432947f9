#include "graph/session.h"

#include "base/clock.h"
#include "base/error.h"

#include <openssl/evp.h>
#include <openssl/rand.h>
#include <stdlib.h>

static EVP_CIPHER_CTX *new_cipher(const unsigned char *key, bool encrypt)
{
    EVP_CIPHER_CTX *cipher = EVP_CIPHER_CTX_new();
    if (cipher != NULL &&
        (EVP_CipherInit_ex(cipher, EVP_aes_128_ecb(), NULL, key, NULL, encrypt) != 1 ||
         EVP_CIPHER_CTX_set_padding(cipher, 0) != 1)) {
        EVP_CIPHER_CTX_free(cipher);
        return NULL;
    }
    return cipher;
}

tags_status session_create(tags_store *store, tags_id root, unsigned access, uint64_t idle_ms,
                           tags_session **session)
{
    tags_session *made = malloc(sizeof *made);
    if (made == NULL) {
        return fail_plainly(TAGS_NO_MEMORY, "no memory for a session");
    }
    *made = (tags_session){.store = store,
                           .root = root,
                           .access = access,
                           .idle_ms = idle_ms,
                           .lock = PTHREAD_MUTEX_INITIALIZER,
                           .holders = 1,
                           .last_use_ms = clock_ms()};
    unsigned char key[16];
    if (RAND_priv_bytes(key, sizeof key) == 1) {
        made->outward = new_cipher(key, true);
        made->inward = new_cipher(key, false);
    }
    OPENSSL_cleanse(key, sizeof key);
    if (made->outward == NULL || made->inward == NULL) {
        session_release(made);
        return fail_plainly(TAGS_NO_MEMORY, "OpenSSL could not make a key for the session");
    }
    *session = made;
    return TAGS_OK;
}

tags_status session_touch(tags_session *session)
{
    pthread_mutex_lock(&session->lock);
    uint64_t now = clock_ms();
    session->ended |= session->idle_ms != 0 && now - session->last_use_ms > session->idle_ms;
    session->last_use_ms = now;
    bool ended = session->ended;
    pthread_mutex_unlock(&session->lock);
    return ended ? fail_plainly(TAGS_BAD_ID, "the session was closed or was idle too long")
                 : TAGS_OK;
}

void session_hold(tags_session *session)
{
    pthread_mutex_lock(&session->lock);
    session->holders++;
    pthread_mutex_unlock(&session->lock);
}

void session_release(tags_session *session)
{
    pthread_mutex_lock(&session->lock);
    bool last = --session->holders == 0;
    pthread_mutex_unlock(&session->lock);
    if (last) {
        EVP_CIPHER_CTX_free(session->outward);
        EVP_CIPHER_CTX_free(session->inward);
        free(session);
    }
}

void tags_close_session(tags_session *session)
{
    if (session == NULL) {
        return;
    }
    pthread_mutex_lock(&session->lock);
    session->ended = true;
    pthread_mutex_unlock(&session->lock);
    session_release(session);
}

/* A failure gives the zero ID, which names nothing. */
static tags_id translate(tags_session *session, EVP_CIPHER_CTX *cipher, tags_id id)
{
    tags_id out[2] = {{0}}; /* OpenSSL asks for a block to spare */
    int size = 0;
    pthread_mutex_lock(&session->lock);
    int done = EVP_CipherUpdate(cipher, (void *)out, &size, (const void *)&id, sizeof id);
    pthread_mutex_unlock(&session->lock);
    return done == 1 ? out[0] : (tags_id){0};
}

tags_id session_outward(tags_session *session, tags_id id)
{
    return translate(session, session->outward, id);
}

tags_id session_inward(tags_session *session, tags_id id)
{
    return translate(session, session->inward, id);
}
