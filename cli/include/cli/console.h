/*
 * The streams, files and interrupts of whoever typed the command. They are the process's own,
 * unless the thread runs a command for another process, as a server does. So a command reaches them
 * only through here, and keeps no state that is shared between threads.
 */
#ifndef TAGS_CLI_CONSOLE_H
#define TAGS_CLI_CONSOLE_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>

/* Another process's console. */
typedef struct console {
    int descriptors[3];
    FILE *streams[3];
    const char *terminal; /* its $TERM, or NULL */
    /* As open(2) in that process, where /dev/tty and /dev/fd/N mean what its user means. */
    int (*open)(struct console *self, const char *path, int flags);
    atomic_int interrupt; /* the signal that it was sent, or 0 */
    atomic_uint waits;    /* odd while the command waits for one of these streams or files */
} console;

/* Makes `borrowed` the calling thread's console; NULL for the process's own again. */
void console_borrow(console *borrowed);

/* NULL if the thread has the process's own. */
console *console_borrowed(void);

/* `number` is STDIN_FILENO, STDOUT_FILENO or STDERR_FILENO. */
int console_descriptor(int number);
FILE *console_stream(int number);

int console_open(const char *path, int flags);

/* Brackets a call that may wait for the user, so that a server can tell that from work. */
void console_begin_wait(void);
void console_end_wait(void);

/* printf. A failure is reported when the command ends. */
__attribute__((format(printf, 1, 2))) void print(const char *format, ...);
void print_flush(void);

#endif
