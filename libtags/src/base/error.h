/* The message that goes with a failure. Each function returns the status that it describes. */
#ifndef TAGS_ERROR_H
#define TAGS_ERROR_H

#include <tags/tags.h>

#define MESSAGE_BYTES 1024

__attribute__((cold, format(printf, 2, 3))) tags_status fail(tags_status status, const char *format,
                                                             ...);

/* For failures that are routine, and so must be cheap: `text` is kept, not copied. */
tags_status fail_plainly(tags_status status, const char *text);

/* "PATH: cannot ACTION: CAUSE", with the status that suits the errno. */
__attribute__((cold)) tags_status fail_system(int error, const char *path, const char *action);

/* For a file of which nothing is known, since a write or sync has failed. */
__attribute__((cold)) tags_status fail_broken(int error, const char *path);

#define DAMAGE_ADVICE "`check` lists the damage, and `salvage` copies what is intact"

__attribute__((cold)) tags_status fail_damaged(const char *path, const char *what, uint64_t offset);

/* Returns from the calling function if `call` fails. */
#define TRY(call)                                                                                  \
    do {                                                                                           \
        tags_status tried_ = (call);                                                               \
        if (tried_ != TAGS_OK) {                                                                   \
            return tried_;                                                                         \
        }                                                                                          \
    } while (0)

#endif
