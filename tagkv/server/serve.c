#include "serve.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "cli/report.h"
#include "loop.h"
#include "settings.h"

enum {
    DEFAULT_CLIENTS = 10000,
    DEFAULT_REQUEST = 64 << 20,
    DEFAULT_BUFFERS = 1 << 30,
    DEFAULT_STALL_SECONDS = 120,
    DEFAULT_EXEC_MS = 250,
    LEAST_REQUEST = 64 << 10,
    REPLIES_IN_BUFFERS = 4,
    SPARE_DESCRIPTORS = 64 + 6 * MAX_GUESTS,
    PATH_COUNT = 6
};

static const command_option socket_option = {"socket", 0, "PATH",
                                             "serve: listen on this Unix socket too"};
static const command_option listen_option = {"listen", 0, "HOST:PORT",
                                             "serve: listen on TCP too; may be repeated"};
static const command_option certificate_option = {"tls-cert", 0, "F",
                                                  "serve: use TLS on TCP, with this certificate"};
static const command_option tls_key_option = {"tls-key", 0, "F", "serve: the certificate's key"};
static const command_option authority_option = {
    "tls-ca", 0, "F", "serve: demand client certificates, signed by this"};
static const command_option relaxed_option = {"relaxed", 0, NULL,
                                              "serve: reply at once, and sync within a second"};
static const command_option clients_option = {"max-clients", 0, "N",
                                              "serve: connections at once (default 10000)"};
static const command_option request_option = {"max-request", 0, "N",
                                              "serve: bytes in a request (default 64M)"};
static const command_option buffers_option = {"max-buffers", 0, "N",
                                              "serve: bytes held for all clients (default 1G)"};
static const command_option exec_option = {"max-exec", 0, "MS",
                                           "serve: undo a tenant's EXEC that takes so long (250)"};
static const command_option stall_option = {"max-stall", 0, "SECONDS",
                                            "serve: close a client that stalls so long (120)"};

static bool read_limit(const invocation *call, const command_option *option, uint64_t least,
                       uint64_t most, uint64_t *limit)
{
    const char *text = option_value(call, option);
    bool of_bytes = option == &request_option || option == &buffers_option;
    return text == NULL ||
           (parse_amount(text, of_bytes, limit) && *limit >= least && *limit <= most) ||
           report("--%s takes a number from %ju to %ju, not '%s'", option->name, (uintmax_t)least,
                  (uintmax_t)most, text);
}

/* Lowers the number of clients to what the process may open, so that the store is never refused. */
static bool fit_descriptors(uint64_t *clients)
{
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    if (setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max}) == 0) {
        limit.rlim_cur = limit.rlim_max;
    }
    if (limit.rlim_cur <= SPARE_DESCRIPTORS) {
        return report("a server needs more than %d descriptors; see 'ulimit -n'",
                      SPARE_DESCRIPTORS);
    }
    if (*clients > limit.rlim_cur - SPARE_DESCRIPTORS) {
        *clients = limit.rlim_cur - SPARE_DESCRIPTORS;
        report("'ulimit -n' leaves room for only %ju clients", (uintmax_t)*clients);
    }
    return true;
}

static bool read_limits(const invocation *call, server_limits *limits)
{
    uint64_t clients = DEFAULT_CLIENTS;
    uint64_t request = DEFAULT_REQUEST;
    uint64_t stall = DEFAULT_STALL_SECONDS;
    uint64_t exec = DEFAULT_EXEC_MS;
    if (!read_limit(call, &clients_option, 1, 1000000, &clients) ||
        !read_limit(call, &request_option, LEAST_REQUEST, TAGKV_MAX_VALUE_SIZE, &request) ||
        !read_limit(call, &exec_option, 1, 1000000, &exec) ||
        !read_limit(call, &stall_option, 1, 1000000, &stall)) {
        return false;
    }
    uint64_t least = REPLIES_IN_BUFFERS * request; /* what can be set can be got */
    uint64_t buffers = least > DEFAULT_BUFFERS ? least : DEFAULT_BUFFERS;
    if (!read_limit(call, &buffers_option, least, TAGS_MAX_STORE_SIZE, &buffers) ||
        !fit_descriptors(&clients)) {
        return false;
    }
    *limits = (server_limits){.clients = clients,
                              .request_bytes = request,
                              .buffer_bytes = buffers,
                              .reply_bytes = buffers / REPLIES_IN_BUFFERS,
                              .exec_us = exec * 1000,
                              .stall_ms = (uint32_t)stall * 1000};
    return true;
}

static bool check_endpoints(const endpoints *where)
{
    const tls_files *tls = &where->tls;
    if ((tls->certificate == NULL) != (tls->key == NULL) ||
        (tls->authority != NULL && tls->certificate == NULL)) {
        return report("TLS needs both --tls-cert and --tls-key");
    }
    return tls->certificate == NULL || where->network_count > 0 ||
           report("TLS is for TCP, and there is no --listen");
}

/* Other processes' commands run here in their own directories. Links are left as they are. */
static bool make_absolute(const char **path, char **copy)
{
    if (*path == NULL || **path == '/') {
        return true;
    }
    char *directory = get_current_dir_name();
    bool ok = directory != NULL && asprintf(copy, "%s/%s", directory, *path) >= 0;
    free(directory);
    *path = *copy = ok ? *copy : NULL;
    return ok || report("cannot name the current directory: %s", strerror(errno));
}

static bool open_and_serve(const invocation *call, const endpoints *where)
{
    server host = {.program = call->application,
                   .path = call->store,
                   .is_relaxed = option_value(call, &relaxed_option) != NULL,
                   .started_us = monotonic_us()};
    if (!check_endpoints(where) || !read_limits(call, &host.limits)) {
        return false;
    }
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}); /* a core file would outlive erasures */
    tags_options options = store_options(call);
    options.create = true;
    options.relaxed = host.is_relaxed;
    if (!succeeded(tagkv_open(call->store, &options, &host.owner))) {
        return false;
    }
    host.identity = identify_file(call->store);
    bool ok = loop_run(&host, where);
    bool has_served = ok || host.connections > 0;
    return succeeded(has_served ? tagkv_close(host.owner) : tagkv_abandon(host.owner)) && ok;
}

static exit_code run_serve(const invocation *typed)
{
    invocation call = *typed;
    endpoints where = {.socket = option_value(&call, &socket_option),
                       .network = calloc(call.option_count + 1, sizeof *where.network),
                       .tls = {option_value(&call, &certificate_option),
                               option_value(&call, &tls_key_option),
                               option_value(&call, &authority_option)}};
    bool ok = where.network != NULL || report("out of memory");
    for (size_t i = 0; where.network != NULL && i < call.option_count; i++) {
        if (call.options[i].option == &listen_option) {
            where.network[where.network_count++] = call.options[i].value;
        }
    }
    const char **paths[PATH_COUNT] = {&call.store,    &call.keyring,          &where.socket,
                                      &where.tls.key, &where.tls.certificate, &where.tls.authority};
    char *copies[PATH_COUNT] = {0};
    for (size_t i = 0; i < PATH_COUNT; i++) {
        ok = ok && make_absolute(paths[i], &copies[i]);
    }
    ok = ok && open_and_serve(&call, &where);
    for (size_t i = 0; i < PATH_COUNT; i++) {
        free(copies[i]);
    }
    free(where.network);
    return ok ? EXIT_OK : EXIT_ERROR;
}

const command serve_command = {
    .name = "serve",
    .run = run_serve,
    .synopsis = "STORE",
    .summary = "serve the store to Redis clients",
    .details =
        "Speaks Redis's protocol on the Unix socket STORE.sock, which only you can open, and\n"
        "creates STORE if needed. Meanwhile the other commands work through the server.\n"
        "A write is durable before its reply, unless --relaxed. Clients on TCP must log in,\n"
        "and any address but loopback needs TLS. SIGTERM finishes what has been received,\n"
        "and exits; SIGHUP reads the TLS files again.\n",
    .options = {&socket_option, &listen_option, &certificate_option, &tls_key_option,
                &authority_option, &relaxed_option, &clients_option, &request_option,
                &buffers_option, &stall_option, &exec_option},
    .is_local = true};
