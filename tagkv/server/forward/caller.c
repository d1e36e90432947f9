#include "forward/caller.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/passphrase.h"
#include "cli/report.h"
#include "cli/signals.h"
#include "formats/text.h"
#include "forward/wire.h"
#include "protocol/reply.h"
#include "socket_address.h"

enum {
    START_MS = 2000 /* that even an idle server may take to start a command */
};

/* ---- Finding the server ---- */

/* The operand that the synopsis calls STORE. NULL for `init`, whose STORE|DEVICE must be new. */
static const char *store_operand(const command *chosen, const invocation *call)
{
    const char *word = chosen->synopsis;
    for (size_t i = 0; i <= call->argument_count && *word != '\0'; i++) {
        size_t size = strcspn(word, " ");
        if (text_is((tags_bytes){word, size}, "STORE")) {
            return i == 0 ? call->store : call->arguments[i - 1];
        }
        word += size + (word[size] == ' ');
    }
    return NULL;
}

/* Whoever can write to the store's directory can listen there, and would be given our data. */
static bool may_hold(int socket, const char *store)
{
    uid_t user = 0;
    struct stat status;
    return socket_peer_user(socket, &user) &&
           (user == geteuid() || user == 0 || (stat(store, &status) == 0 && user == status.st_uid));
}

static int connect_to_server(const char *store)
{
    char *path = socket_path_of(store);
    int link = path != NULL && access(path, F_OK) == 0
                   ? socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0)
                   : -1;
    if (link >= 0 && !(socket_connect(link, path) && may_hold(link, store))) {
        close(link);
        link = -1;
    }
    free(path);
    return link;
}

static bool send_request(wire *link, const command *chosen, const invocation *call,
                         const char *store)
{
    char option_count[24];
    snprintf(option_count, sizeof option_count, "%zu", call->option_count);
    const char *terminal = getenv("TERM");
    file_identity identity = identify_file(store);
    const tags_bytes fields[FIELD_COUNT] = {text_of("TAGS.COMMAND"),
                                            [FIELD_VERSION] = text_of(WIRE_VERSION),
                                            [FIELD_IDENTITY] = text_of(identity.text),
                                            [FIELD_COMMAND] = text_of(chosen->name),
                                            [FIELD_STORE] = text_of(store),
                                            [FIELD_TERMINAL] =
                                                text_of(terminal ? terminal : "dumb"),
                                            [FIELD_PASSPHRASE] = call->passphrase,
                                            [FIELD_OPTION_COUNT] = text_of(option_count)};
    replies out = {.limit = SIZE_MAX}; /* a request looks like a reply */
    reply_array(&out, FIELD_COUNT + 2 * call->option_count + 1 + call->argument_count);
    for (size_t i = 0; i < FIELD_COUNT; i++) {
        reply_bulk(&out, fields[i]);
    }
    for (size_t i = 0; i < call->option_count; i++) {
        reply_string(&out, call->options[i].option->name);
        reply_string(&out, call->options[i].value);
    }
    reply_string(&out, call->store);
    for (size_t i = 0; i < call->argument_count; i++) {
        reply_string(&out, call->arguments[i]);
    }
    if (out.status == TAGS_OK) {
        wire_send_bytes(link, spool_from(&out.bytes, 0)); /* if it fails, the server may say why */
    }
    spool_free(&out.bytes);
    return succeeded(out.status);
}

/* ---- Answering the guest ---- */

static int32_t result_or_errno(ssize_t result)
{
    return result >= 0 ? (int32_t)result : -errno;
}

/* Root may call another user's server, which is not to read just any file with root's rights. */
static bool was_typed(const invocation *call, const char *path)
{
    bool found = false;
    for (size_t i = 0; i < call->argument_count; i++) {
        found |= strcmp(path, call->arguments[i]) == 0;
    }
    for (size_t i = 0; i < call->option_count; i++) {
        found |= strcmp(path, call->options[i].value) == 0;
    }
    return found;
}

static bool answer_with_file(wire *link, int descriptor)
{
    bool ok = wire_send(link, (message){ANSWER, result_or_errno(descriptor), {0}, descriptor});
    if (descriptor >= 0) {
        close(descriptor);
    }
    return ok;
}

/* Stops waiting for input if the guest has stopped waiting for us. */
static bool answer_read(wire *link, const message *asked)
{
    struct pollfd ends[] = {{asked->descriptor, POLLIN, 0}, {link->socket, POLLIN, 0}};
    size_t wanted = (uint32_t)asked->number;
    ssize_t size = -1;
    errno = EINTR;
    if (!signals_interrupted() && poll(ends, 2, -1) > 0) {
        if (ends[1].revents != 0) {
            return false;
        }
        size = read(asked->descriptor, link->inbox,
                    wanted < WIRE_MAX_PAYLOAD ? wanted : WIRE_MAX_PAYLOAD);
    }
    tags_bytes bytes = {link->inbox, size > 0 ? (size_t)size : 0};
    return wire_send(link, (message){ANSWER, result_or_errno(size), bytes, -1});
}

static int32_t write_to_stream(const message *asked)
{
    FILE *stream = asked->number == STDOUT_FILENO ? stdout : stderr;
    tags_bytes bytes = asked->payload;
    return fwrite(bytes.data, 1, bytes.size, stream) == bytes.size && fflush(stream) == 0 ? 0
                                                                                          : -errno;
}

static bool answer_passphrase(wire *link, tags_bytes names)
{
    const char *store = names.data;
    size_t size = strlen(store);
    tags_bytes passphrase = {0};
    bool has_one = size < names.size && passphrase_ask_new(store, store + size + 1, &passphrase);
    return wire_send(link, (message){ANSWER, has_one, has_one ? passphrase : (tags_bytes){0}, -1});
}

static bool answer(wire *link, const invocation *call, const message *asked)
{
    switch (asked->kind) {
    case ASK_DESCRIPTOR:
        return answer_with_file(link, asked->number >= 0 && asked->number < WIRE_DIRECTORY
                                          ? dup(asked->number)
                                          : open(".", O_PATH | O_DIRECTORY));
    case ASK_OPEN:
        errno = EPERM;
        return answer_with_file(link, was_typed(call, asked->payload.data)
                                          ? open(asked->payload.data, O_RDONLY | O_NOCTTY)
                                          : -1);
    case ASK_READ:
        return answer_read(link, asked);
    case ASK_WRITE:
        return wire_send(link, (message){ANSWER, write_to_stream(asked), {0}, -1});
    case ASK_SIGNALS:
        return wire_send(link,
                         (message){ANSWER, signals_handle((signal_request)asked->number), {0}, -1});
    case ASK_PASSPHRASE:
        return answer_passphrase(link, asked->payload);
    default:
        return false;
    }
}

static bool await(wire *link, short events)
{
    return poll(&(struct pollfd){link->socket, events, 0}, 1, -1) >= 0 || errno == EINTR;
}

/* A server that will not start the command says so in RESP. */
static bool is_admitted(const wire *link, const char *store, uint32_t wait_ms)
{
    char line[256] = "";
    uint32_t patience_ms = wait_ms < INT32_MAX - START_MS ? wait_ms + START_MS : INT32_MAX;
    if (poll(&(struct pollfd){link->socket, POLLIN, 0}, 1, (int)patience_ms) == 0) {
        return report("%s: its server is busy with other commands; --wait gives it longer", store);
    }
    if (TEMP_FAILURE_RETRY(recv(link->socket, line, sizeof line - 1, MSG_PEEK)) > 0 &&
        line[0] == '-') {
        return report("%s: its server says: %.*s", store, (int)strcspn(line + 1, "\r"), line + 1);
    }
    return true;
}

/* Returns the guest's last message, or one of kind ANSWER if it has gone without one. */
static message attend(wire *link, const invocation *call)
{
    message asked;
    for (bool ok = true; ok && wire_receive(link, &asked);) {
        if (asked.kind == TELL_EXIT || asked.kind == TELL_OTHER_STORE) {
            return asked;
        }
        ok = answer(link, call, &asked);
        if (asked.descriptor >= 0) {
            close(asked.descriptor);
        }
    }
    return (message){.kind = ANSWER};
}

bool forward_command(const command *chosen, const invocation *call, exit_code *code)
{
    const char *store = chosen->is_local ? NULL : store_operand(chosen, call);
    wire link = {.socket = store != NULL ? connect_to_server(store) : -1, .await = await};
    if (link.socket < 0) {
        return false;
    }
    message last = {.kind = TELL_EXIT, .number = EXIT_ERROR};
    if (send_request(&link, chosen, call, store) && is_admitted(&link, store, call->wait_ms)) {
        last = attend(&link, call);
    }
    wire_free(&link);
    close(link.socket);
    signals_deliver_interrupt();
    if (last.kind == ANSWER) {
        report("%s: its server has stopped, or gave up waiting for this command's input or output; "
               "what was not committed is undone",
               store);
    }
    *code = last.kind == TELL_EXIT ? (exit_code)last.number : EXIT_ERROR;
    return last.kind != TELL_OTHER_STORE;
}
