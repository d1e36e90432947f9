#include "tls.h"

#include <dlfcn.h>
#include <errno.h>
#include <string.h>

#include <openssl/err.h>
#include <openssl/ssl.h>

#include "cli/report.h"

/*
 * libssl is loaded when it is first needed. Linked to the program, it would slow the start of every
 * other command; linked statically, it would miss the system's security updates.
 */
#define LIBRARY_NAME "libssl.so." OPENSSL_MSTR(OPENSSL_SHLIB_VERSION)
#define EACH_FUNCTION(DO)                                                                          \
    DO(TLS_server_method)                                                                          \
    DO(SSL_CTX_new)                                                                                \
    DO(SSL_CTX_free)                                                                               \
    DO(SSL_CTX_ctrl)                                                                               \
    DO(SSL_CTX_set_options)                                                                        \
    DO(SSL_CTX_set_cipher_list)                                                                    \
    DO(SSL_CTX_set_num_tickets)                                                                    \
    DO(SSL_CTX_set_default_passwd_cb)                                                              \
    DO(SSL_CTX_use_certificate_chain_file)                                                         \
    DO(SSL_CTX_use_PrivateKey_file)                                                                \
    DO(SSL_CTX_check_private_key)                                                                  \
    DO(SSL_CTX_load_verify_file)                                                                   \
    DO(SSL_CTX_set_verify)                                                                         \
    DO(SSL_new)                                                                                    \
    DO(SSL_free)                                                                                   \
    DO(SSL_set_fd)                                                                                 \
    DO(SSL_set_accept_state)                                                                       \
    DO(SSL_read_ex)                                                                                \
    DO(SSL_write_ex)                                                                               \
    DO(SSL_has_pending)                                                                            \
    DO(SSL_get_error)                                                                              \
    DO(SSL_set_quiet_shutdown)                                                                     \
    DO(SSL_shutdown)

#define DECLARE(name) __typeof__(name) *(name);
static struct {
    EACH_FUNCTION(DECLARE)
} libssl;

static bool load_library(void)
{
#define DESCRIBE(name) {#name, &libssl.name},
    static const struct {
        const char *name;
        void *place;
    } functions[] = {EACH_FUNCTION(DESCRIBE)};
    void *library = dlopen(LIBRARY_NAME, RTLD_NOW);
    for (size_t i = 0; i < sizeof functions / sizeof *functions; i++) {
        void *function = library != NULL ? dlsym(library, functions[i].name) : NULL;
        if (function == NULL) {
            return report("cannot load TLS: %s", dlerror());
        }
        memcpy(functions[i].place, &function, sizeof function);
    }
    return true;
}

static bool is_usable(int result, const char *what, const char *path)
{
    if (result == 1) {
        return true;
    }
    unsigned long error = ERR_peek_error();
    const char *reason =
        ERR_SYSTEM_ERROR(error) ? strerror(ERR_GET_REASON(error)) : ERR_reason_error_string(error);
    ERR_clear_error();
    return report("%s: cannot be used as the %s: %s", path, what,
                  reason != NULL ? reason : "it is not in PEM");
}

/* OpenSSL would ask on the terminal, and stop the server until someone answered. */
static int give_no_password(char *password, int size, int is_writing, void *context)
{
    (void)password, (void)size, (void)is_writing, (void)context;
    return -1;
}

static bool set_up(SSL_CTX *context, const tls_files *files)
{
    libssl.SSL_CTX_ctrl(context, SSL_CTRL_SET_MIN_PROTO_VERSION, TLS1_2_VERSION, NULL);
    libssl.SSL_CTX_set_cipher_list(context, "ECDHE+AESGCM:ECDHE+CHACHA20");
    libssl.SSL_CTX_set_options(context, SSL_OP_NO_RENEGOTIATION | SSL_OP_CLEANSE_PLAINTEXT |
                                            SSL_OP_IGNORE_UNEXPECTED_EOF | SSL_OP_NO_TICKET);
    /* No session is resumed, so no long-lived key could open recorded traffic. */
    libssl.SSL_CTX_set_num_tickets(context, 0);
    libssl.SSL_CTX_ctrl(context, SSL_CTRL_SET_SESS_CACHE_MODE, SSL_SESS_CACHE_OFF, NULL);
    libssl.SSL_CTX_ctrl(context, SSL_CTRL_MODE,
                        SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER |
                            SSL_MODE_RELEASE_BUFFERS,
                        NULL);
    libssl.SSL_CTX_ctrl(context, SSL_CTRL_SET_READ_AHEAD, 1, NULL); /* one call a record, not two */
    libssl.SSL_CTX_set_default_passwd_cb(context, give_no_password);
    if (files->authority != NULL) {
        libssl.SSL_CTX_set_verify(context, SSL_VERIFY_PEER | SSL_VERIFY_FAIL_IF_NO_PEER_CERT, NULL);
    }
    return is_usable(libssl.SSL_CTX_use_certificate_chain_file(context, files->certificate),
                     "certificate", files->certificate) &&
           is_usable(libssl.SSL_CTX_use_PrivateKey_file(context, files->key, SSL_FILETYPE_PEM),
                     "certificate's key", files->key) &&
           is_usable(libssl.SSL_CTX_check_private_key(context), "certificate's key", files->key) &&
           (files->authority == NULL ||
            is_usable(libssl.SSL_CTX_load_verify_file(context, files->authority),
                      "clients' authority", files->authority));
}

SSL_CTX *tls_load(const tls_files *files)
{
    if (!load_library()) {
        return NULL;
    }
    SSL_CTX *context = libssl.SSL_CTX_new(libssl.TLS_server_method());
    if (context != NULL ? set_up(context, files) : report("out of memory")) {
        return context;
    }
    tls_unload(context);
    return NULL;
}

void tls_unload(SSL_CTX *context)
{
    if (context != NULL) {
        libssl.SSL_CTX_free(context);
    }
}

SSL *tls_accept(SSL_CTX *context, int socket)
{
    SSL *connection = libssl.SSL_new(context);
    if (connection == NULL || libssl.SSL_set_fd(connection, socket) != 1) {
        libssl.SSL_free(connection);
        ERR_clear_error();
        return NULL;
    }
    libssl.SSL_set_accept_state(connection);
    return connection;
}

void tls_close(SSL *connection)
{
    if (connection != NULL) {
        libssl.SSL_shutdown(connection);
        libssl.SSL_free(connection);
        ERR_clear_error();
    }
}

static ssize_t explain_failure(SSL *connection, bool *needs_room)
{
    int error = libssl.SSL_get_error(connection, 0);
    *needs_room = error == SSL_ERROR_WANT_WRITE;
    if (error == SSL_ERROR_ZERO_RETURN) {
        return 0;
    }
    bool would_block = error == SSL_ERROR_WANT_READ || error == SSL_ERROR_WANT_WRITE;
    if (!would_block) {
        libssl.SSL_set_quiet_shutdown(connection, 1);
        ERR_clear_error(); /* or it would be taken for the next connection's */
    }
    errno = would_block ? EAGAIN : EPROTO;
    return -1;
}

ssize_t tls_receive(SSL *connection, void *data, size_t size, bool *needs_room)
{
    size_t done = 0;
    *needs_room = false;
    return libssl.SSL_read_ex(connection, data, size, &done) == 1
               ? (ssize_t)done
               : explain_failure(connection, needs_room);
}

ssize_t tls_send(SSL *connection, const void *data, size_t size)
{
    size_t done = 0;
    bool needs_room = false;
    return libssl.SSL_write_ex(connection, data, size, &done) == 1
               ? (ssize_t)done
               : explain_failure(connection, &needs_room);
}

bool tls_holds_input(const SSL *connection)
{
    return libssl.SSL_has_pending(connection) == 1;
}
