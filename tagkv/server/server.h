/*
 * `tagkv serve`. One thread waits for the sockets and then takes a *turn* (turn.c): it runs what
 * every ready client has sent in one transaction, commits that, and only then sends the replies.
 * Whatever may take long is a job (job.c), on a thread of its own.
 */
#ifndef TAGKV_SERVER_SERVER_H
#define TAGKV_SERVER_SERVER_H

#include <stdatomic.h>
#include <sys/queue.h>
#include <time.h>

#include <openssl/types.h>
#include <tags/privacy.h>

#include "cli/command.h"
#include "protocol/reply.h"
#include "socket_address.h"

enum {
    MAX_GUESTS = 32 /* commands of other processes that run at once */
};

typedef struct server_limits {
    size_t clients;
    size_t request_bytes; /* and those of a transaction, and of a value that commands build up */
    size_t buffer_bytes;  /* of all clients together */
    size_t reply_bytes;
    uint64_t exec_us;  /* for which a tenant's EXEC may keep everyone else waiting */
    uint32_t stall_ms; /* for which a client may leave bytes waiting */
} server_limits;

TAILQ_HEAD(client_list, client);

typedef struct server {
    /* Fixed while it runs, so jobs may read them. */
    const application *program;
    const char *path; /* absolute, like every path that the server keeps */
    file_identity identity;
    tagkv *owner;
    bool is_relaxed;
    server_limits limits;
    uint64_t started_us;

    atomic_bool is_stopping;
    atomic_bool is_held_up;       /* clients are waiting for another thread's transaction to end */
    atomic_uint erasures_held_up; /* how many have found a snapshot in their way */
    reply_budget job_replies;     /* part of limits.buffer_bytes */

    /* The rest belongs to the event loop. */
    struct event_base *events;
    SSL_CTX *tls;
    struct client_list clients; /* oldest first */
    struct client_list ready;   /* for the next turn */
    size_t client_count;
    size_t buffered_bytes;
    struct watch_table *watches;
    struct job_pool *jobs;
    bool audits_strictly;
    bool has_failed; /* the device has, so what is durable is unknown */
    uint64_t connections;
    uint64_t commands;
    uint64_t commits;
} server;

static inline uint64_t monotonic_us(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000 + (uint64_t)now.tv_nsec / 1000;
}

#endif
