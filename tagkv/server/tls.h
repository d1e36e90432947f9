/* TLS 1.2 and 1.3 over sockets that do not block. */
#ifndef TAGKV_SERVER_TLS_H
#define TAGKV_SERVER_TLS_H

#include <stdbool.h>
#include <sys/types.h>

#include <openssl/types.h>

typedef struct tls_files {
    const char *certificate; /* PEM, followed by its chain */
    const char *key;
    const char *authority; /* that must have signed each client's certificate; or NULL */
} tls_files;

/* Returns NULL after reporting why. A context lasts as long as its connections do. */
SSL_CTX *tls_load(const tls_files *files);
void tls_unload(SSL_CTX *context);

/* The handshake happens in the first reads. NULL if memory ran out. */
SSL *tls_accept(SSL_CTX *context, int socket);

/* Says goodbye if that takes no waiting, and frees the connection, which may be NULL. */
void tls_close(SSL *connection);

/* As recv and send. With EAGAIN, *needs_room says that the socket must first become writable. */
ssize_t tls_receive(SSL *connection, void *data, size_t size, bool *needs_room);
ssize_t tls_send(SSL *connection, const void *data, size_t size);

/* Whether bytes have left the socket but not yet been received, so that no event will announce
 * them. */
bool tls_holds_input(const SSL *connection);

#endif
