#include "loop.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include <event2/event.h>

#include "cli/report.h"
#include "job.h"
#include "listener.h"
#include "turn.h"
#include "verbs/table.h"

enum {
    TICK_US = 100000,
    LAST_REPLIES_MS = 3000, /* the stall allowed once it is stopping */
    SIGNAL_COUNT = 3
};

typedef struct loop {
    server *host;
    const endpoints *where;
    listener *listeners;
    turn *now;
    struct event *tick;
    struct event *signals[SIGNAL_COUNT];
} loop;

void loop_read_policy(server *host)
{
    tagkv_policy policy;
    if (tagkv_get_policy(host->owner, &policy) == TAGS_OK) {
        host->audits_strictly = policy.audit == TAGKV_STRICT;
    }
}

static void stop(loop *self)
{
    if (!self->host->is_stopping) {
        self->host->is_stopping = true;
        listeners_close(&self->listeners);
        clients_end_input(self->host);
    }
}

static void reload_certificate(loop *self)
{
    SSL_CTX *renewed = self->host->tls != NULL ? tls_load(&self->where->tls) : NULL;
    if (renewed != NULL) {
        tls_unload(self->host->tls);
        self->host->tls = renewed;
        report("reloaded %s", self->where->tls.certificate);
    }
}

static void on_signal(evutil_socket_t number, short what, void *self)
{
    (void)what;
    if (number == SIGHUP) {
        reload_certificate(self);
    } else {
        stop(self);
    }
}

static void on_tick(evutil_socket_t none, short what, void *context)
{
    (void)none, (void)what;
    loop *self = context;
    server *host = self->host;
    bool is_hurried = host->is_stopping && host->limits.stall_ms > LAST_REPLIES_MS;
    clients_sweep(host, is_hurried ? LAST_REPLIES_MS : host->limits.stall_ms);
    listeners_resume(self->listeners);
}

static bool create_parts(loop *self)
{
    static const int numbers[SIGNAL_COUNT] = {SIGTERM, SIGINT, SIGHUP};
    server *host = self->host;
    TAILQ_INIT(&host->clients);
    TAILQ_INIT(&host->ready);
    verbs_index();
    loop_read_policy(host);
    host->events = event_base_new();
    if (host->events == NULL) {
        return false;
    }
    host->watches = watch_table_create();
    host->jobs = job_pool_create(host);
    self->now = turn_create(host);
    self->tick = evtimer_new(host->events, on_tick, self);
    bool ok =
        host->watches != NULL && host->jobs != NULL && self->now != NULL && self->tick != NULL;
    for (size_t i = 0; ok && i < SIGNAL_COUNT; i++) {
        self->signals[i] = evsignal_new(host->events, numbers[i], on_signal, self);
        ok = self->signals[i] != NULL && event_add(self->signals[i], NULL) == 0;
    }
    return ok;
}

static void free_parts(loop *self)
{
    server *host = self->host;
    listeners_close(&self->listeners);
    for (size_t i = 0; i < SIGNAL_COUNT && self->signals[i] != NULL; i++) {
        event_free(self->signals[i]);
    }
    if (self->tick != NULL) {
        event_free(self->tick);
    }
    turn_free(self->now);
    job_pool_free(host->jobs);
    watch_table_free(host->watches);
    tls_unload(host->tls);
    if (host->events != NULL) {
        event_base_free(host->events);
    }
}

static bool listen_beside_store(loop *self)
{
    const endpoints *where = self->where;
    char *path = socket_path_of(self->host->path);
    bool ok = path != NULL ? listen_at_path(self->host, path, &self->listeners)
                           : report("%s: cannot find its real path", self->host->path);
    bool is_named = path != NULL && where->socket != NULL &&
                    (ok ? strcmp(identify_file(path).text, identify_file(where->socket).text)
                        : strcmp(path, where->socket)) == 0;
    free(path);
    if (!ok && !is_named && (where->socket != NULL || where->network_count > 0)) {
        ok = !report("going on, but other tagkv commands will find the store busy");
    }
    return ok && (where->socket == NULL || is_named ||
                  listen_at_path(self->host, where->socket, &self->listeners));
}

static bool listen_everywhere(loop *self)
{
    server *host = self->host;
    const endpoints *where = self->where;
    if (where->tls.certificate != NULL) {
        host->tls = tls_load(&where->tls);
        if (host->tls == NULL) {
            return false;
        }
    }
    bool has_credentials = true;
    if (where->network_count > 0 && !succeeded(login_is_possible(host, &has_credentials))) {
        return false;
    }
    if (!has_credentials) {
        return report("--listen needs someone who can log in, and nobody has a secret; "
                      "'tagkv secret' makes one");
    }
    for (size_t i = 0; i < where->network_count; i++) {
        if (!listen_on_network(host, where->network[i], &self->listeners)) {
            return false;
        }
    }
    return listen_beside_store(self);
}

/* For systemd's Type=notify, so that what is started after us finds us listening. */
static void tell_service_manager(void)
{
    static const char ready[] = "READY=1";
    const char *path = getenv("NOTIFY_SOCKET");
    int link = path != NULL ? socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0) : -1;
    if (link >= 0) {
        if (!socket_connect(link, path) || send(link, ready, sizeof ready - 1, 0) < 0) {
            report("cannot tell %s that the server is ready: %s", path, strerror(errno));
        }
        close(link);
    }
}

static void serve(loop *self)
{
    server *host = self->host;
    listeners_announce(self->listeners);
    report("serving %s", host->path);
    tell_service_manager();
    while (!host->is_stopping || host->client_count > 0) {
        if (host->client_count > 0 && !evtimer_pending(self->tick, NULL)) {
            evtimer_add(self->tick, (&(struct timeval){.tv_usec = TICK_US}));
        }
        event_base_loop(host->events,
                        TAILQ_EMPTY(&host->ready) ? EVLOOP_ONCE : EVLOOP_ONCE | EVLOOP_NONBLOCK);
        turn_take(self->now);
        if (host->has_failed) {
            stop(self);
        }
    }
}

bool loop_run(server *host, const endpoints *where)
{
    loop self = {.host = host, .where = where};
    signal(SIGPIPE, SIG_IGN);
    bool ok =
        (create_parts(&self) || report("out of memory or descriptors")) && listen_everywhere(&self);
    if (ok) {
        serve(&self);
    }
    free_parts(&self);
    return ok && !host->has_failed;
}
