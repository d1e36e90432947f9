#include "server/crowd.h"

#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <unistd.h>

#include <openssl/ssl.h>

#include "engines/pairs.h"
#include "harness/fail.h"
#include "harness/trial.h"

enum {
    PIPELINE_BYTES = MAX_DEPTH * (KEY_SIZE + VALUE_SIZE + 40),
    CONNECT_TRIES = 1000,
    PATIENCE_MS = 60000,
    EVENTS = 64
};

_Static_assert(KEY_SIZE == 16 && VALUE_SIZE == 100, "the requests spell these out");

struct client {
    int socket;
    SSL *tls;
    double sent_at;
    size_t expected_size;
    size_t received;
    char expected[PIPELINE_BYTES];
};

struct crowd {
    SSL_CTX *tls;
    int poller;
    uint64_t random;
    unsigned count;
    struct client clients[];
};

static void transmit(struct client *client, const char *bytes, size_t size)
{
    client->received = 0;
    client->sent_at = wall_seconds();
    ssize_t sent = client->tls != NULL ? SSL_write(client->tls, bytes, (int)size)
                                       : send(client->socket, bytes, size, MSG_NOSIGNAL);
    if (sent != (ssize_t)size) {
        fail("cannot send to the server");
    }
}

/* Returns whether all the replies have come. */
static bool receive(struct client *client)
{
    char bytes[PIPELINE_BYTES];
    ssize_t size = client->tls != NULL ? SSL_read(client->tls, bytes, sizeof bytes)
                                       : recv(client->socket, bytes, sizeof bytes, 0);
    if (size <= 0) {
        fail("the server hung up");
    }
    if ((size_t)size > client->expected_size - client->received ||
        memcmp(bytes, client->expected + client->received, (size_t)size) != 0) {
        fail("the server gave a wrong reply: %.*s", size < 200 ? (int)size : 200, bytes);
    }
    client->received += (size_t)size;
    return client->received == client->expected_size;
}

static int connect_to(const struct daemon *server)
{
    struct sockaddr_in address = {.sin_family = AF_INET,
                                  .sin_port = htons(server->port),
                                  .sin_addr = {htonl(INADDR_LOOPBACK)}};
    for (int tries = 0; tries < CONNECT_TRIES; tries++) {
        int link = must(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0), "make", "a socket");
        if (connect(link, (struct sockaddr *)&address, sizeof address) == 0) {
            setsockopt(link, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
            return link;
        }
        close(link);
        sleep_ms(10);
    }
    fail("the server does not listen; is it installed?");
}

static void join(struct crowd *all, struct client *client, const struct daemon *server)
{
    client->socket = connect_to(server);
    if (all->tls != NULL) {
        client->tls = SSL_new(all->tls);
        if (client->tls == NULL || SSL_set_fd(client->tls, client->socket) != 1 ||
            SSL_connect(client->tls) != 1) {
            fail("the TLS handshake failed");
        }
    }
    char login[64];
    client->expected_size = (size_t)(stpcpy(client->expected, "+OK\r\n") - client->expected);
    transmit(client, login, (size_t)snprintf(login, sizeof login, "AUTH %s\r\n", server->secret));
    while (!receive(client)) {
    }
    struct epoll_event event = {EPOLLIN, {.ptr = client}};
    must(epoll_ctl(all->poller, EPOLL_CTL_ADD, client->socket, &event), "watch", "a socket");
}

struct crowd *crowd_gather(const struct daemon *server, unsigned clients)
{
    struct crowd *all = allocate(1, sizeof *all + clients * sizeof *all->clients);
    all->count = clients;
    all->poller = must(epoll_create1(EPOLL_CLOEXEC), "make", "an epoll");
    if (server->setup.has_tls) {
        all->tls = SSL_CTX_new(TLS_client_method());
        if (all->tls == NULL) {
            fail("cannot set up TLS");
        }
    }
    for (unsigned i = 0; i < clients; i++) {
        join(all, &all->clients[i], server);
    }
    return all;
}

void crowd_dismiss(struct crowd *clients)
{
    for (unsigned i = 0; i < clients->count; i++) {
        SSL_free(clients->clients[i].tls);
        close(clients->clients[i].socket);
    }
    SSL_CTX_free(clients->tls);
    close(clients->poller);
    free(clients);
}

static char *add_value(char *at, const struct pair *pair)
{
    return stpcpy(mempcpy(stpcpy(at, "$100\r\n"), pair->value, VALUE_SIZE), "\r\n");
}

static void send_pipeline(struct crowd *all, struct client *client, const struct traffic *load,
                          uint64_t number)
{
    char wire[PIPELINE_BYTES];
    char *request = wire;
    char *reply = client->expected;
    bool sets = random_below(&all->random, 100) < load->set_percent;
    for (unsigned i = 0; i < load->depth; i++) {
        struct pair pair;
        pair_make(&pair,
                  load->in_order ? (uint32_t)((number * load->depth + i) % load->keys)
                                 : random_below(&all->random, load->keys),
                  VERSION_FIRST);
        request =
            stpcpy(request, sets ? "*3\r\n$3\r\nSET\r\n$16\r\n" : "*2\r\n$3\r\nGET\r\n$16\r\n");
        request = stpcpy(mempcpy(request, pair.key, KEY_SIZE), "\r\n");
        request = sets ? add_value(request, &pair) : request;
        reply = sets ? stpcpy(reply, "+OK\r\n") : add_value(reply, &pair);
    }
    client->expected_size = (size_t)(reply - client->expected);
    transmit(client, wire, (size_t)(request - wire));
}

struct waits crowd_run(struct crowd *clients, struct traffic load)
{
    uint64_t total = (load.requests + load.depth - 1) / load.depth;
    float *times = allocate(total, sizeof *times);
    uint64_t sent = 0;
    for (; sent < clients->count && sent < total; sent++) {
        send_pipeline(clients, &clients->clients[sent], &load, sent);
    }
    for (uint64_t done = 0; done < total;) {
        struct epoll_event events[EVENTS];
        int count = epoll_wait(clients->poller, events, EVENTS, PATIENCE_MS);
        if (count == 0) {
            fail("the server does not answer");
        }
        for (int i = 0; i < count; i++) {
            struct client *client = events[i].data.ptr;
            if (!receive(client)) {
                continue;
            }
            times[done++] = (float)((wall_seconds() - client->sent_at) * 1000);
            if (sent < total) {
                send_pipeline(clients, client, &load, sent++);
            }
        }
    }
    sort_times(times, total);
    struct waits waits = {times[total - 1 - total / 1000], times[total - 1]};
    free(times);
    return waits;
}
