#include "listener.h"

#include <errno.h>
#include <netdb.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include <event2/listener.h>

#include "cli/report.h"
#include "client.h"
#include "socket_address.h"

struct listener {
    server *host;
    struct evconnlistener *acceptor;
    bool is_file;
    listener *next;
    char name[]; /* its path, or HOST:PORT */
};

static void on_connection(struct evconnlistener *acceptor, evutil_socket_t socket,
                          struct sockaddr *address, int size, void *context)
{
    (void)acceptor, (void)size;
    client_accept(((listener *)context)->host, socket, address);
}

/* The connection stays in the backlog, so trying again at once would spin. */
static void on_failure(struct evconnlistener *acceptor, void *context)
{
    (void)context;
    evconnlistener_disable(acceptor);
}

/* Takes over a socket that is bound. */
static bool add(server *host, int socket, const char *name, bool is_file, listener **list)
{
    listener *added = malloc(sizeof *added + strlen(name) + 1);
    struct evconnlistener *acceptor =
        added == NULL
            ? NULL
            : evconnlistener_new(host->events, on_connection, added,
                                 LEV_OPT_CLOSE_ON_FREE | LEV_OPT_CLOSE_ON_EXEC, SOMAXCONN, socket);
    if (acceptor == NULL) {
        report("cannot listen on %s: %s", name, strerror(errno));
        free(added);
        close(socket);
        return false;
    }
    evconnlistener_set_error_cb(acceptor, on_failure);
    *added = (listener){.host = host, .acceptor = acceptor, .is_file = is_file, .next = *list};
    memcpy(added->name, name, strlen(name) + 1);
    *list = added;
    return true;
}

static int make_socket(int family)
{
    return socket(family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
}

static bool is_abandoned(const char *path)
{
    struct stat status;
    if (lstat(path, &status) != 0 || !S_ISSOCK(status.st_mode)) {
        return false;
    }
    int probe = make_socket(AF_UNIX);
    bool refuses = probe >= 0 && !socket_connect(probe, path) && errno == ECONNREFUSED;
    close(probe);
    return refuses;
}

bool listen_at_path(server *host, const char *path, listener **list)
{
    if (is_abandoned(path)) {
        unlink(path);
    }
    /* Linux gives the file the socket's mode, so at no moment can another user open it. */
    int socket = make_socket(AF_UNIX);
    if (socket < 0 || fchmod(socket, S_IRUSR | S_IWUSR) != 0 || !socket_bind(socket, path)) {
        report("cannot listen on %s: %s", path, strerror(errno));
        close(socket);
        return false;
    }
    return add(host, socket, path, true, list);
}

static bool is_loopback(const struct sockaddr *address)
{
    if (address->sa_family == AF_INET6) {
        return IN6_IS_ADDR_LOOPBACK(&((const struct sockaddr_in6 *)address)->sin6_addr);
    }
    return ntohl(((const struct sockaddr_in *)address)->sin_addr.s_addr) >> 24 == IN_LOOPBACKNET;
}

static bool listen_on_address(server *host, const char *where, const struct addrinfo *address,
                              listener **list)
{
    int socket = make_socket(address->ai_family);
    struct sockaddr_storage bound = {0};
    socklen_t size = sizeof bound;
    if (socket < 0 || evutil_make_listen_socket_reuseable(socket) != 0 ||
        (address->ai_family == AF_INET6 && evutil_make_listen_socket_ipv6only(socket) != 0) ||
        bind(socket, address->ai_addr, address->ai_addrlen) != 0 ||
        getsockname(socket, (struct sockaddr *)&bound, &size) != 0) {
        report("cannot listen on %s: %s", where, strerror(errno));
        close(socket);
        return false;
    }
    return add(host, socket, socket_name((struct sockaddr *)&bound).text, false, list);
}

static struct addrinfo *resolve(const char *where)
{
    const char *colon = strrchr(where, ':');
    char *end = NULL;
    char name[NI_MAXHOST];
    if (colon == NULL || colon == where || colon[1] < '0' || colon[1] > '9' ||
        strtoul(colon + 1, &end, 10) > UINT16_MAX || *end != '\0') {
        report("--listen takes HOST:PORT, such as 127.0.0.1:6379 or [::1]:6379, not '%s'", where);
        return NULL;
    }
    int bracket = where[0] == '[' && colon[-1] == ']';
    snprintf(name, sizeof name, "%.*s", (int)(colon - where) - 2 * bracket, where + bracket);
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    struct addrinfo *found = NULL;
    int error = getaddrinfo(name, colon + 1, &hints, &found);
    if (error != 0) {
        report("cannot listen on %s: %s", where, gai_strerror(error));
        return NULL;
    }
    return found;
}

bool listen_on_network(server *host, const char *where, listener **list)
{
    struct addrinfo *addresses = resolve(where);
    if (addresses == NULL) {
        return false;
    }
    bool ok = true;
    for (struct addrinfo *each = addresses; ok && each != NULL; each = each->ai_next) {
        ok = host->tls != NULL || is_loopback(each->ai_addr)
                 ? listen_on_address(host, where, each, list)
                 : report("%s is not a loopback address, so it needs --tls-cert and --tls-key",
                          where);
    }
    freeaddrinfo(addresses);
    return ok;
}

void listeners_announce(const listener *list)
{
    for (; list != NULL; list = list->next) {
        report("listening on %s%s", list->name,
               !list->is_file && list->host->tls != NULL ? " with TLS" : "");
    }
}

void listeners_resume(listener *list)
{
    for (; list != NULL; list = list->next) {
        evconnlistener_enable(list->acceptor);
    }
}

void listeners_close(listener **list)
{
    while (*list != NULL) {
        listener *closing = *list;
        *list = closing->next;
        if (closing->is_file) {
            unlink(closing->name);
        }
        evconnlistener_free(closing->acceptor);
        free(closing);
    }
}
