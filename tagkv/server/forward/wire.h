/*
 * How a command runs in the server that holds its store. The *caller*, the process that the user
 * started, sends its parsed command line as the request TAGS.COMMAND. The *guest*, a thread of the
 * server, runs the command's own function, and asks the caller for whatever touches the user: every
 * read and write of a pipe or terminal, every signal and every prompt.
 *
 * So Ctrl-C, Ctrl-Z and a closed pipe do what they always do, and the guest only ever waits on one
 * socket, where it can give up.
 */
#ifndef TAGKV_SERVER_WIRE_H
#define TAGKV_SERVER_WIRE_H

#include <stdbool.h>
#include <stdint.h>

#include <tags/tags.h>

#define WIRE_VERSION "1"

/* The request's arguments. The names and values of options follow, and then the operands. */
enum {
    FIELD_VERSION = 1,
    FIELD_IDENTITY, /* of the store's file */
    FIELD_COMMAND,
    FIELD_STORE, /* as it was typed */
    FIELD_TERMINAL,
    FIELD_PASSPHRASE,
    FIELD_OPTION_COUNT,
    FIELD_COUNT
};

enum {
    WIRE_MAX_PAYLOAD = 256 << 10,
    WIRE_DIRECTORY = 3 /* for ASK_DESCRIPTOR, after the standard streams */
};

/* None is a byte that starts a reply of RESP. An ANSWER's `number` is negative for an errno. */
typedef enum message_kind {
    ANSWER = 1,
    ASK_DESCRIPTOR,
    ASK_OPEN,       /* to read the path in the payload */
    ASK_READ,       /* `number` bytes from the descriptor */
    ASK_WRITE,      /* the payload to the standard stream `number` */
    ASK_SIGNALS,    /* a signal_request */
    ASK_PASSPHRASE, /* a new one, for the store and the option that the payload names */
    TELL_EXIT,
    TELL_OTHER_STORE /* the file is not the one that this server holds */
} message_kind;

typedef struct message {
    message_kind kind;
    int32_t number;
    tags_bytes payload; /* once received, followed by a NUL, and valid until the next is */
    int descriptor;     /* or -1. The receiver closes it */
} message;

typedef struct wire {
    int socket;
    /* Returns once the socket is ready for `events` of poll, or false to give up. */
    bool (*await)(struct wire *self, short events);
    bool is_broken;
    char *inbox;
    size_t inbox_used;
} wire;

/* After one failure, every call fails. */
bool wire_send(wire *link, message sent);
bool wire_send_bytes(wire *link, tags_bytes bytes);
bool wire_receive(wire *link, message *received);

/* Zeroes and frees the inbox. The socket stays open. */
void wire_free(wire *link);

#endif
