#include "socket_address.h"

#include <errno.h>
#include <fcntl.h>
#include <netdb.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

char *socket_path_of(const char *store)
{
    char *real = realpath(store, NULL);
    char *path = NULL;
    if (real != NULL && asprintf(&path, "%s.sock", real) < 0) {
        path = NULL;
    }
    free(real);
    return path;
}

file_identity identify_file(const char *path)
{
    file_identity identity = {""};
    struct stat status;
    if (stat(path, &status) == 0) {
        snprintf(identity.text, sizeof identity.text, "%ju:%ju", (uintmax_t)status.st_dev,
                 (uintmax_t)status.st_ino);
    }
    return identity;
}

static bool reach(int socket, const char *path, bool is_binding)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    size_t size = (size_t)snprintf(address.sun_path, sizeof address.sun_path, "%s", path);
    const char *slash = strrchr(path, '/');
    int directory = -1;
    if (size >= sizeof address.sun_path && slash != NULL) {
        char *parent = strndup(path, (size_t)(slash - path) + 1);
        directory = parent != NULL ? open(parent, O_PATH | O_DIRECTORY | O_CLOEXEC) : -1;
        free(parent);
        if (directory < 0) {
            return false;
        }
        size = (size_t)snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d%s",
                                directory, slash);
    }
    socklen_t length = (socklen_t)(offsetof(struct sockaddr_un, sun_path) + size);
    if (path[0] == '@') {
        address.sun_path[0] = '\0';
    }
    int result = -1;
    if (size >= sizeof address.sun_path) {
        errno = ENAMETOOLONG;
    } else if (is_binding) {
        result = bind(socket, (struct sockaddr *)&address, length);
    } else {
        result = connect(socket, (struct sockaddr *)&address, length);
    }
    if (directory >= 0) {
        close(directory);
    }
    return result == 0;
}

bool socket_bind(int socket, const char *path)
{
    return reach(socket, path, true);
}

bool socket_connect(int socket, const char *path)
{
    return reach(socket, path, false);
}

bool socket_peer_user(int socket, uid_t *user)
{
    struct ucred peer = {0};
    socklen_t size = sizeof peer;
    bool is_known = getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0;
    *user = peer.uid;
    return is_known;
}

address_text socket_name(const struct sockaddr *address)
{
    char host[INET6_ADDRSTRLEN] = "local";
    char port[8] = "0";
    bool is_ipv6 = address->sa_family == AF_INET6;
    if (address->sa_family != AF_UNIX) {
        getnameinfo(address, is_ipv6 ? sizeof(struct sockaddr_in6) : sizeof(struct sockaddr_in),
                    host, sizeof host, port, sizeof port, NI_NUMERICHOST | NI_NUMERICSERV);
    }
    address_text name;
    snprintf(name.text, sizeof name.text, is_ipv6 ? "[%s]:%s" : "%s:%s", host, port);
    return name;
}
