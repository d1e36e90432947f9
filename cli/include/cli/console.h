/*
 * The streams, files and interrupts of whoever typed the command. They are the process's own,
 * unless the thread runs a command for someone else, as a server does. So a command reaches them
 * only through here, and keeps no state that is shared between threads.
 */
#ifndef TAGS_CLI_CONSOLE_H
#define TAGS_CLI_CONSOLE_H

#include <stdio.h>
#include <sys/types.h>

#include <tags/tags.h>

#include "cli/signals.h"

/* A store that the server has open, and lets the command use instead of opening it. */
typedef struct loan {
    const char *path; /* as the command line names it */
    tags_store *store;
    void *handle; /* the application's own */
    unsigned holders;
    bool has_writer; /* one of them may have changed it */

    /* While a transaction is open that waits for the user: how long it has, and has kept clients.
     */
    bool is_writing;
    uint64_t idle_us;
    uint64_t obstructing_us;
} loan;

/* Someone else's console. Its functions are like the C library's, or those of their headers here.
 */
typedef struct console {
    int descriptors[3]; /* to ask what they are, not to read or write */
    FILE *streams[3];
    const char *terminal; /* their $TERM */
    int (*open)(struct console *self, const char *path);
    ssize_t (*read)(struct console *self, int descriptor, void *data, size_t size);
    bool (*handle_signals)(struct console *self, signal_request request);
    bool (*ask_passphrase)(struct console *self, const char *store, const char *option,
                           tags_bytes *passphrase);
    loan lent;
    tags_status failure; /* the first that succeeded() has reported */
} console;

/* Makes `borrowed` the calling thread's console; NULL for the process's own again. */
void console_borrow(console *borrowed);

/* NULL if the thread has the process's own. */
console *console_borrowed(void);

/* `number` is STDIN_FILENO, STDOUT_FILENO or STDERR_FILENO. */
int console_descriptor(int number);
FILE *console_stream(int number);

/* Opens a file to read. In a server, /dev/stdin and /dev/fd/N would mean something else. */
int console_open(const char *path);
ssize_t console_read(int descriptor, void *data, size_t size);

/* printf. A failure is reported when the command ends. */
__attribute__((format(printf, 1, 2))) void print(const char *format, ...);
void print_flush(void);

/* Takes the store at `path` if it is lent; otherwise NULL. */
loan *loan_take(const char *path, bool read_only);

/* False if `store`, the store or the handle, is not lent. Says if closing it would sync. */
bool loan_return(const void *store, bool *must_sync);

/* Says that a transaction which may wait for the user has begun or ended. */
void loan_note_writing(bool is_writing);

#endif
