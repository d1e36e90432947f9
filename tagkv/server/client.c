#include "client.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <unistd.h>

#include <event2/event.h>

#include "tls.h"

enum {
    READ_BYTES = 64 << 10,
    MOST_READ = 256 << 10, /* in one turn */
    BACKLOG_BYTES = 1 << 20,
    MAX_ARGUMENTS = 1 << 20,
    STRANGER_BYTES = 4096,
    STRANGER_ARGUMENTS = 16,
    LOGIN_MS = 10000,
    PROGRESS_BYTES = 64 << 10,
    TRUSTED_SEATS = 16 /* beyond the limit, so that the owner can always get in */
};

void client_wake(client *peer)
{
    if (!peer->is_ready) {
        peer->is_ready = true;
        TAILQ_INSERT_TAIL(&peer->host->ready, peer, among_ready);
    }
}

void client_drop(client *peer)
{
    peer->is_dropped = true;
    client_wake(peer);
}

/* ---- Back pressure ---- */

request_limits client_limits(const client *peer)
{
    return peer->user == NULL ? (request_limits){STRANGER_BYTES, STRANGER_ARGUMENTS}
                              : (request_limits){peer->host->limits.request_bytes, MAX_ARGUMENTS};
}

static size_t backlog_allowed(const client *peer)
{
    return peer->user == NULL ? STRANGER_BYTES : BACKLOG_BYTES;
}

static bool has_input_backlog(const client *peer)
{
    return spool_size(&peer->input) - peer->at.offset >= backlog_allowed(peer);
}

static bool is_paused(const client *peer)
{
    return peer->has_job || peer->braked_until_us != 0 || peer->is_dropped || peer->at.is_closing;
}

/*
 * A client that does not take its replies gets no more. But many send a whole pipeline before they
 * read anything, and would wait for us as we waited for them: those go on, up to the limit.
 */
bool client_may_run(const client *peer)
{
    size_t unsent = spool_size(&peer->output.bytes);
    return !is_paused(peer) &&
           (unsent < backlog_allowed(peer) || (peer->user != NULL && has_input_backlog(peer) &&
                                               unsent < peer->host->limits.reply_bytes));
}

static bool wants_input(const client *peer)
{
    return !is_paused(peer) && !peer->has_ended && (peer->is_starved || !has_input_backlog(peer));
}

void client_count_bytes(client *peer)
{
    size_t bytes = spool_size(&peer->input) + spool_size(&peer->output.bytes) + peer->watches.bytes;
    peer->host->buffered_bytes += bytes - peer->counted_bytes;
    peer->counted_bytes = bytes;
}

/* ---- The socket ---- */

static bool is_temporary(int error)
{
    return error == EAGAIN || error == EINTR;
}

/* By way of the stack, so that a thousand short requests do not each hold room for a long one. */
static void receive(client *peer)
{
    char bytes[READ_BYTES];
    size_t room = peer->user != NULL ? sizeof bytes : STRANGER_BYTES;
    bool has_more = true;
    for (size_t total = 0; has_more && total < MOST_READ;) {
        ssize_t size = peer->tls != NULL
                           ? tls_receive(peer->tls, bytes, room, &peer->tls_needs_room)
                           : recv(peer->socket, bytes, room, 0);
        peer->tls_has_input = size > 0 && peer->tls != NULL && tls_holds_input(peer->tls);
        if (size <= 0) {
            peer->has_ended = size == 0;
            peer->is_dropped |= size < 0 && !is_temporary(errno);
            return;
        }
        peer->is_dropped |= !spool_append(&peer->input, bytes, (size_t)size);
        explicit_bzero(bytes, (size_t)size);
        peer->bytes_moved += (size_t)size;
        peer->is_starved = false;
        total += (size_t)size;
        has_more = peer->user != NULL && ((size_t)size == room || peer->tls_has_input);
    }
}

static void transmit(client *peer)
{
    spool *output = &peer->output.bytes;
    for (size_t total = 0; spool_size(output) > 0 && total < BACKLOG_BYTES;) {
        tags_bytes unsent = spool_from(output, 0);
        ssize_t size = peer->tls != NULL ? tls_send(peer->tls, unsent.data, unsent.size)
                                         : send(peer->socket, unsent.data, unsent.size, 0);
        if (size <= 0) {
            peer->is_dropped |= size == 0 || !is_temporary(errno);
            return;
        }
        spool_drain(output, (size_t)size);
        peer->bytes_moved += (size_t)size;
        total += (size_t)size;
    }
}

static void on_socket(evutil_socket_t socket, short what, void *context)
{
    (void)socket;
    client *peer = context;
    if (((what & EV_READ) != 0 || peer->tls_needs_room) && wants_input(peer)) {
        receive(peer);
    }
    client_wake(peer);
}

static bool await(struct event *event, bool *awaits, bool wanted)
{
    if (*awaits == wanted) {
        return true;
    }
    *awaits = wanted;
    return (wanted ? event_add(event, NULL) : event_del(event)) == 0;
}

/* ---- Coming and going ---- */

/* Closing a socket that has unread input resets it, which can cost the peer our last reply. */
static void hang_up(int socket)
{
    char unread[STRANGER_BYTES];
    for (size_t total = 0; total < MOST_READ; total += sizeof unread) {
        if (recv(socket, unread, sizeof unread, 0) <= 0) {
            break;
        }
    }
    explicit_bzero(unread, sizeof unread);
    close(socket);
}

static void destroy(client *peer)
{
    server *host = peer->host;
    if (peer->is_ready) {
        TAILQ_REMOVE(&host->ready, peer, among_ready);
    }
    TAILQ_REMOVE(&host->clients, peer, among_all);
    host->client_count--;
    host->buffered_bytes -= peer->counted_bytes;
    if (peer->readable != NULL) {
        event_free(peer->readable);
    }
    if (peer->writable != NULL) {
        event_free(peer->writable);
    }
    tls_close(peer->tls);
    hang_up(peer->socket);
    watch_free(&peer->watches);
    login_release(peer->user);
    spool_free(&peer->input);
    spool_free(&peer->output.bytes);
    free(peer->name);
    free(peer->purpose);
    free(peer);
}

static bool is_trusted(int socket)
{
    uid_t user = 0;
    return socket_peer_user(socket, &user) && (user == geteuid() || user == 0);
}

/* Not a count, which would tell a tenant how many others have connected. It fits a double. */
static uint64_t make_id(void)
{
    uint64_t id = 0;
    evutil_secure_rng_get_bytes(&id, sizeof id);
    return (id >> 12) + 1;
}

/* Strangers cannot fill the house: the one that has been there longest makes way. */
static bool find_seat(server *host, bool trusted)
{
    if (host->client_count < host->limits.clients + (trusted ? TRUSTED_SEATS : 0)) {
        return true;
    }
    for (client *peer = TAILQ_FIRST(&host->clients); peer; peer = TAILQ_NEXT(peer, among_all)) {
        if (peer->user == NULL && !peer->has_job) {
            destroy(peer);
            return true;
        }
    }
    return false;
}

static bool set_up_network(client *peer)
{
    int on = 1;
    setsockopt(peer->socket, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    setsockopt(peer->socket, SOL_SOCKET, SO_KEEPALIVE, &on, sizeof on);
    if (peer->host->tls == NULL) {
        return true;
    }
    peer->tls = tls_accept(peer->host->tls, peer->socket);
    return peer->tls != NULL;
}

void client_accept(server *host, int socket, const struct sockaddr *address)
{
    static const char full[] = "-ERR max number of clients reached\r\n";
    bool is_local = address->sa_family == AF_UNIX;
    bool trusted = is_local && is_trusted(socket);
    client *peer = find_seat(host, trusted) ? malloc(sizeof *peer) : NULL;
    if (peer == NULL) {
        if (is_local || host->tls == NULL) {
            send(socket, full, sizeof full - 1, 0);
        }
        hang_up(socket);
        return;
    }
    *peer = (client){
        .host = host,
        .id = make_id(),
        .socket = socket,
        .is_trusted = trusted,
        .address = socket_name(address),
        .connected_us = monotonic_us(),
        .served_us = monotonic_us(),
        .user = trusted ? login_as_owner(host) : NULL,
        .is_starved = true,
        .readable = event_new(host->events, socket, EV_READ | EV_PERSIST, on_socket, peer),
        .writable = event_new(host->events, socket, EV_WRITE | EV_PERSIST, on_socket, peer)};
    TAILQ_INSERT_TAIL(&host->clients, peer, among_all);
    host->client_count++;
    host->connections++;
    if (peer->readable == NULL || peer->writable == NULL || (!is_local && !set_up_network(peer)) ||
        !await(peer->readable, &peer->awaits_input, true)) {
        destroy(peer);
    }
}

static void drain_input(client *peer)
{
    queue *multi = &peer->at.multi;
    size_t done = multi->is_open && !multi->is_refused ? multi->start : peer->at.offset;
    spool_drain(&peer->input, done);
    peer->at.offset -= done;
    multi->start = 0;
}

static bool is_finished(const client *peer)
{
    bool has_no_more = peer->at.is_closing || (peer->has_ended && peer->is_starved);
    return !peer->has_job &&
           (peer->is_dropped || (has_no_more && spool_size(&peer->output.bytes) == 0));
}

static bool is_quiet(const client *peer)
{
    return peer->is_dropped || peer->braked_until_us != 0;
}

void client_settle(client *peer)
{
    TAILQ_REMOVE(&peer->host->ready, peer, among_ready);
    peer->is_ready = false;
    peer->has_joined = false;
    watch_settle(&peer->watches, &peer->at.watching);
    drain_input(peer);
    if (!is_quiet(peer)) {
        transmit(peer);
    }
    if (peer->tls_has_input && wants_input(peer)) {
        receive(peer);
    }
    bool wants_room = !is_quiet(peer) && (spool_size(&peer->output.bytes) > 0 ||
                                          (peer->tls_needs_room && wants_input(peer)));
    if (!await(peer->readable, &peer->awaits_input, wants_input(peer)) ||
        !await(peer->writable, &peer->awaits_room, wants_room)) {
        peer->is_dropped = true;
    }
    if (is_finished(peer)) {
        destroy(peer);
        return;
    }
    client_count_bytes(peer);
    if (peer->counted_bytes == peer->watches.bytes || peer->bytes_moved >= PROGRESS_BYTES) {
        peer->stalled_since_us = 0;
        peer->bytes_moved = 0;
    }
    if (!peer->is_starved && client_may_run(peer)) {
        client_wake(peer);
    }
}

/* ---- All clients ---- */

bool clients_hold_too_much(const server *host)
{
    return host->buffered_bytes + atomic_load(&host->job_replies.spent) > host->limits.buffer_bytes;
}

void clients_shed(server *host)
{
    while (clients_hold_too_much(host)) {
        client *largest = NULL;
        for (client *peer = TAILQ_FIRST(&host->clients); peer; peer = TAILQ_NEXT(peer, among_all)) {
            if (largest == NULL || peer->counted_bytes > largest->counted_bytes) {
                largest = peer;
            }
        }
        if (largest == NULL || largest->counted_bytes == 0) {
            return;
        }
        /* One that has a job is freed only after that, so its bytes go now. */
        client_drop(largest);
        largest->at = (position){0};
        spool_free(&largest->input);
        spool_free(&largest->output.bytes);
        watch_free(&largest->watches);
        client_count_bytes(largest);
    }
}

static bool has_stalled(client *peer, uint64_t now_us, uint32_t stall_ms)
{
    bool waits_for_us = peer->is_ready || (peer->has_job && spool_size(&peer->output.bytes) == 0);
    if (peer->counted_bytes == peer->watches.bytes || waits_for_us || peer->stalled_since_us == 0) {
        peer->stalled_since_us = now_us;
    }
    return now_us - peer->stalled_since_us > stall_ms * UINT64_C(1000);
}

void clients_sweep(server *host, uint32_t stall_ms)
{
    uint64_t now_us = monotonic_us();
    uint64_t login_us = (stall_ms < LOGIN_MS ? stall_ms : LOGIN_MS) * UINT64_C(1000);
    for (client *peer = TAILQ_FIRST(&host->clients); peer; peer = TAILQ_NEXT(peer, among_all)) {
        if (peer->braked_until_us != 0 && now_us >= peer->braked_until_us) {
            peer->braked_until_us = 0;
            client_wake(peer);
        }
        bool is_late =
            peer->user == NULL && !peer->has_job && now_us - peer->connected_us > login_us;
        if (is_late || has_stalled(peer, now_us, stall_ms)) {
            client_drop(peer);
        }
    }
}

void clients_end_input(server *host)
{
    for (client *peer = TAILQ_FIRST(&host->clients); peer; peer = TAILQ_NEXT(peer, among_all)) {
        if (wants_input(peer)) {
            receive(peer);
        }
        peer->has_ended = true;
        client_wake(peer);
    }
}
