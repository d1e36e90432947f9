/* Makes the nth of the library's system calls and allocations fail, through the linker's --wrap. */
#ifndef TESTS_INJECT_H
#define TESTS_INJECT_H

#include <stdbool.h>

enum fault {
    FAIL_ONCE,
    FAIL_FROM_THEN_ON, /* every later allocation if it was one, and else every later system call */
    INTERRUPT,         /* a short count or EINTR, from calls that can give them, from then on */
    KILL,
};

struct injection {
    const char *call; /* the first that failed, or NULL if there were fewer than n */
    int error;
    long leaked; /* allocations and mappings that were made and not released */
};

/* Plays a file system that has neither O_TMPFILE nor RENAME_NOREPLACE, as NFS does. */
extern bool inject_plain_file_system;

/* Between these two, syncs do not reach the device, and the test itself must not allocate. */
void inject_start(enum fault fault, long nth);
struct injection inject_stop(void);

#endif
