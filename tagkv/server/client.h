/* A connection: its socket, its buffers, and the limits that keep it from harming the others. */
#ifndef TAGKV_SERVER_CLIENT_H
#define TAGKV_SERVER_CLIENT_H

#include "login.h"
#include "protocol/reply.h"
#include "protocol/request.h"
#include "socket_address.h"
#include "watch.h"

/* The commands between MULTI and EXEC. They stay in the input, and EXEC reads them from there. */
typedef struct queue {
    bool is_open;
    bool is_refused; /* a command could not be queued, so none will run */
    bool writes;
    size_t start; /* in the input */
    size_t count;
} queue;

/*
 * All that a command which shares a turn's transaction may change about its client, but for adding
 * replies. It owns nothing, so a copy is enough to take such commands back.
 */
typedef struct position {
    size_t offset; /* in the input, of the next request */
    queue multi;
    watch_window watching;
    bool is_closing; /* once its replies are sent */
} position;

typedef struct client {
    server *host;
    uint64_t id;
    int socket;
    SSL *tls;
    bool is_trusted; /* a process of the server's own user, or of root */
    address_text address;
    uint64_t connected_us;
    uint64_t served_us; /* when its latest turn began */

    login *user; /* NULL for a stranger, who has not logged in */
    char *name;
    char *purpose;
    unsigned failed_logins;
    watch_list watches;

    spool input;
    request_progress progress;
    position at;
    replies output;

    bool is_starved; /* the input holds no whole request */
    bool has_ended;  /* no more input will come */
    bool is_dropped; /* it is to be closed, replies or not */
    bool has_job;
    uint64_t braked_until_us;

    /* For turn.c: where it stood before it first used this turn's transaction. */
    bool has_joined;
    position joined_at;
    size_t joined_output;

    /* Private. */
    struct event *readable;
    struct event *writable;
    bool awaits_input;
    bool awaits_room;
    bool tls_needs_room;
    bool tls_has_input;
    bool is_ready;
    size_t counted_bytes;
    size_t bytes_moved;
    uint64_t stalled_since_us;
    TAILQ_ENTRY(client) among_all;
    TAILQ_ENTRY(client) among_ready;
} client;

/* Takes over a socket that was just accepted. */
void client_accept(server *host, int socket, const struct sockaddr *address);

/* Gives it a place in the next turn. */
void client_wake(client *peer);

/* Closes it in the next turn, or when its job has ended. */
void client_drop(client *peer);

/* Whether its next request may run now, if it has one. */
bool client_may_run(const client *peer);

request_limits client_limits(const client *peer);

/* Brings the server's count of buffered bytes up to date. */
void client_count_bytes(client *peer);

/* Ends its turn, once that is committed: sends the replies, and waits for more or frees it. */
void client_settle(client *peer);

/* Whether their buffers and the replies that their jobs are building are over the limit. */
bool clients_hold_too_much(const server *host);

/* Closes the clients that hold the most, while all together hold too much. */
void clients_shed(server *host);

/* Enforces the time limits. To be called a few times a second. */
void clients_sweep(server *host, uint32_t stall_ms);

/* Reads what has arrived, and then no more. */
void clients_end_input(server *host);

#endif
