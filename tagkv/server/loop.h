/* The server's life, from listening to the last reply. */
#ifndef TAGKV_SERVER_LOOP_H
#define TAGKV_SERVER_LOOP_H

#include "server.h"
#include "tls.h"

typedef struct endpoints {
    const char *socket;   /* besides the store's own; or NULL */
    const char **network; /* each HOST:PORT */
    size_t network_count;
    tls_files tls; /* for the network, unless `certificate` is NULL */
} endpoints;

/* Serves until SIGTERM or SIGINT. `host` has its fixed fields. False after a report. */
bool loop_run(server *host, const endpoints *where);

/* Looks again at the store's policy, which a command may have changed. */
void loop_read_policy(server *host);

#endif
