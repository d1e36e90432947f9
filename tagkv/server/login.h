/* Who a client is, and the namespace that it has selected. */
#ifndef TAGKV_SERVER_LOGIN_H
#define TAGKV_SERVER_LOGIN_H

#include "server.h"

enum {
    LOGIN_MAX_SECRET = 1024,
    NUMBERED_DATABASES = 16
};

/* Never changed: selecting another namespace makes another login. Only the loop counts references.
 */
typedef struct login {
    unsigned references;
    tagkv *handle; /* the library judges each call against the principal's grants as they are now */
    bool owns_handle;
    bool is_owner;
    char principal[TAGKV_MAX_TEXT + 1];
    tags_bytes ns;
    tags_bytes secret; /* a principal's; empty for the owner */
    char bytes[];      /* of those two */
} login;

/* The owner, in "default", for a peer whom the system vouches for. NULL if memory ran out. */
login *login_as_owner(const server *host);

/* Logs in to the principal's own namespace. TAGS_DENIED for a wrong name or secret. */
tags_status login_with_secret(const server *host, const char *principal, tags_bytes secret,
                              login **made);

/* Before acting by their name: it may have been removed since, and given to someone else. */
tags_status login_confirm(const server *host, const login *user);

/* `name` is a namespace's, or "0" for their own. TAGS_NOT_FOUND if they cannot see it. */
tags_status login_select(const server *host, const login *current, tags_bytes name, login **made);

/* 1 to 15, which programs written for Redis expect to be there. */
bool is_numbered_database(tags_bytes name);

/* Whether anyone could log in. */
tags_status login_is_possible(const server *host, bool *possible);

/* Makes `view` their view of a transaction. `purpose` may be NULL. */
tags_status login_join(const login *user, tagkv_txn *txn, const char *purpose, tagkv_txn *view);

login *login_share(login *held);

/* Accepts NULL. */
void login_release(login *held);

#endif
