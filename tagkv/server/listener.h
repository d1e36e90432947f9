/* The sockets on which the server waits for clients. */
#ifndef TAGKV_SERVER_LISTENER_H
#define TAGKV_SERVER_LISTENER_H

#include "server.h"

/* A list of them; NULL is the empty one. Each call that adds to it reports its failure. */
typedef struct listener listener;

/* Makes a socket that only its owner can open, in place of one that a dead server has left. */
bool listen_at_path(server *host, const char *path, listener **list);

/* HOST:PORT, on each address of HOST. Without TLS, they must all be loopback. */
bool listen_on_network(server *host, const char *where, listener **list);

/* Says where they are, with the port that the system chose for port 0. */
void listeners_announce(const listener *list);

/* Listens again where accepting has failed for want of descriptors or memory. */
void listeners_resume(listener *list);

/* Closes them, and removes their files. */
void listeners_close(listener **list);

#endif
