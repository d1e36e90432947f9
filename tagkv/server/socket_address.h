/* The addresses of sockets, and who is at the other end. */
#ifndef TAGKV_SERVER_SOCKET_ADDRESS_H
#define TAGKV_SERVER_SOCKET_ADDRESS_H

#include <stdbool.h>
#include <sys/socket.h>
#include <sys/types.h>

/* Where the server of a store always listens: beside its real path. The caller frees it. */
char *socket_path_of(const char *store);

/* A socket outlives the renaming of its store, so both ends check that they mean one file. */
typedef struct file_identity {
    char text[48];
} file_identity;

/* Empty if there is no such file. */
file_identity identify_file(const char *path);

/* For a path in a directory of any depth, which sun_path could not hold; or for an abstract
 * @NAME. They set errno. */
bool socket_bind(int socket, const char *path);
bool socket_connect(int socket, const char *path);

bool socket_peer_user(int socket, uid_t *user);

typedef struct address_text {
    char text[64];
} address_text;

/* HOST:PORT, in numbers. */
address_text socket_name(const struct sockaddr *address);

#endif
