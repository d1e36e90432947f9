#include "forward/remote.h"

#include <errno.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include "formats/text.h"

enum {
    SLICE_MS = 50,
    HOLD_UP_MS = 5000, /* for which a transaction may wait for its user while clients wait for it */
    STOPPING_MS = 1000
};

/* ---- Patience ---- */

static bool is_out_of_patience(const remote *far, uint64_t this_wait_ms)
{
    const loan *lent = &far->user.lent;
    uint32_t stall_ms = far->host->limits.stall_ms;
    return (far->host->is_stopping && this_wait_ms > STOPPING_MS) ||
           (lent->holders > 0 && (this_wait_ms > stall_ms || far->delay_us / 1000 > stall_ms)) ||
           (lent->is_writing &&
            (lent->obstructing_us / 1000 > HOLD_UP_MS || lent->idle_us / 1000 > stall_ms));
}

/* A user who reads a page now and then never stalls, and could keep a snapshot open for good. */
static void count_delay(remote *far, uint64_t idle_us)
{
    unsigned erasures = atomic_load(&far->host->erasures_held_up);
    if (far->user.lent.holders == 0) {
        far->erasures_seen = erasures;
        far->delay_us = 0;
    } else if (erasures != far->erasures_seen) {
        far->delay_us += idle_us;
    }
}

/* A command that does not have the store open holds up nobody, and may wait for as long as it
 * likes. */
static bool await(wire *link, short events)
{
    remote *far = (remote *)((char *)link - offsetof(remote, link));
    loan *lent = &far->user.lent;
    uint64_t began_us = monotonic_us();
    for (uint64_t last_us = began_us;;) {
        int ready = poll(&(struct pollfd){link->socket, events, 0}, 1, SLICE_MS);
        uint64_t now_us = monotonic_us();
        if (lent->is_writing) {
            lent->idle_us += now_us - last_us;
            lent->obstructing_us += far->host->is_held_up ? now_us - last_us : 0;
        }
        count_delay(far, ready == 0 ? now_us - last_us : 0);
        last_us = now_us;
        if (is_out_of_patience(far, (now_us - began_us) / 1000)) {
            return false;
        }
        if (ready > 0) {
            return true;
        }
    }
}

/* ---- The console's functions ---- */

/* Returns the answer's number, or -1 with errno. */
static int ask(console *user, message question, message *answer)
{
    wire *link = &((remote *)user)->link;
    if (!wire_send(link, question) || !wire_receive(link, answer)) {
        *answer = (message){.number = -EPIPE, .descriptor = -1};
    }
    bool wants_file = question.kind == ASK_DESCRIPTOR || question.kind == ASK_OPEN;
    if (answer->descriptor >= 0 && (!wants_file || answer->number < 0)) {
        close(answer->descriptor);
    }
    if (wants_file && answer->number >= 0) {
        answer->number = answer->descriptor >= 0 ? answer->descriptor : -EMFILE;
    }
    if (answer->number < 0) {
        errno = answer->number > INT32_MIN ? -answer->number : EPROTO;
        return -1;
    }
    return answer->number;
}

static int open_file(console *user, const char *path)
{
    return ask(user, (message){ASK_OPEN, 0, text_of(path), -1}, &(message){0});
}

static ssize_t read_file(console *user, int descriptor, void *data, size_t size)
{
    struct stat status;
    if (fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode)) {
        return read(descriptor, data, size);
    }
    size = size < WIRE_MAX_PAYLOAD ? size : WIRE_MAX_PAYLOAD;
    message answer;
    if (ask(user, (message){ASK_READ, (int32_t)size, {0}, descriptor}, &answer) < 0) {
        return -1;
    }
    size = answer.payload.size < size ? answer.payload.size : size;
    memcpy(data, answer.payload.data, size);
    return (ssize_t)size;
}

/* Returns 0 for a failure, as a cookie's function must. */
static ssize_t write_stream(console *user, int number, const char *data, size_t size)
{
    for (size_t done = 0; done < size; done += WIRE_MAX_PAYLOAD) {
        tags_bytes part = {data + done,
                           size - done < WIRE_MAX_PAYLOAD ? size - done : WIRE_MAX_PAYLOAD};
        if (ask(user, (message){ASK_WRITE, number, part, -1}, &(message){0}) < 0) {
            return 0;
        }
    }
    return (ssize_t)size;
}

static ssize_t write_output(void *user, const char *data, size_t size)
{
    return write_stream(user, STDOUT_FILENO, data, size);
}

static ssize_t write_error(void *user, const char *data, size_t size)
{
    return write_stream(user, STDERR_FILENO, data, size);
}

/* A caller that has gone counts as an interrupt that cannot be dismissed. */
static bool handle_signals(console *user, signal_request request)
{
    int answer = ask(user, (message){ASK_SIGNALS, (int32_t)request, {0}, -1}, &(message){0});
    return answer < 0 ? request == SIGNALS_QUERY : answer != 0;
}

static bool ask_passphrase(console *user, const char *store, const char *option,
                           tags_bytes *passphrase)
{
    spool *kept = &((remote *)user)->passphrase;
    spool names = {0};
    message answer;
    spool_free(kept);
    bool ok = spool_append(&names, store, strlen(store) + 1) &&
              spool_append(&names, option, strlen(option)) &&
              ask(user, (message){ASK_PASSPHRASE, 0, spool_from(&names, 0), -1}, &answer) > 0 &&
              spool_append(kept, answer.payload.data, answer.payload.size);
    spool_free(&names);
    *passphrase = spool_from(kept, 0);
    return ok;
}

/* ---- Opening and closing ---- */

bool remote_open(remote *far)
{
    console *user = &far->user;
    far->link.await = await;
    far->erasures_seen = atomic_load(&far->host->erasures_held_up);
    user->open = open_file;
    user->read = read_file;
    user->handle_signals = handle_signals;
    user->ask_passphrase = ask_passphrase;
    bool ok = true;
    for (int number = STDIN_FILENO; number <= STDERR_FILENO; number++) {
        user->descriptors[number] =
            ask(user, (message){ASK_DESCRIPTOR, number, {0}, -1}, &(message){0});
        cookie_io_functions_t functions = {.write = number == STDOUT_FILENO ? write_output
                                                                            : write_error};
        FILE *stream = fopencookie(user, number == STDIN_FILENO ? "r" : "w", functions);
        user->streams[number] = stream;
        /* A buffer would be freed with the user's bytes in it. */
        ok = ok && user->descriptors[number] >= 0 && stream != NULL &&
             setvbuf(stream, NULL, _IONBF, 0) == 0;
    }
    far->directory = ask(user, (message){ASK_DESCRIPTOR, WIRE_DIRECTORY, {0}, -1}, &(message){0});
    return ok;
}

void remote_close(remote *far)
{
    for (int number = STDIN_FILENO; number <= STDERR_FILENO; number++) {
        if (far->user.streams[number] != NULL) {
            fclose(far->user.streams[number]);
        }
        if (far->user.descriptors[number] >= 0) {
            close(far->user.descriptors[number]);
        }
    }
    if (far->directory >= 0) {
        close(far->directory);
    }
    spool_free(&far->passphrase);
}
