/* A console whose user is at the other end of a wire. */
#ifndef TAGKV_SERVER_REMOTE_H
#define TAGKV_SERVER_REMOTE_H

#include "cli/console.h"
#include "forward/wire.h"
#include "protocol/spool.h"
#include "server.h"

/* Set `host` and `link.socket`, and zero the rest. It must not move once it is open. */
typedef struct remote {
    console user; /* first, since its functions are given only this */
    wire link;
    server *host;
    int directory;
    spool passphrase;
    unsigned erasures_seen; /* the host's count of those held up, before this could be the cause */
    uint64_t delay_us;      /* for which the user has been idle while it may have been */
} remote;

/* Fetches the caller's descriptors. Close it even if this fails. */
bool remote_open(remote *far);
void remote_close(remote *far);

#endif
