/* Messages on standard error. */
#ifndef TAGKV_CLI_REPORT_H
#define TAGKV_CLI_REPORT_H

#include <stdbool.h>

#include <tags/tags.h>

/* Prints one line, with control characters escaped. Returns false, for a failing caller. */
__attribute__((format(printf, 1, 2))) bool report(const char *format, ...);

/* Returns whether a library call succeeded, and reports why if it did not. */
bool succeeded(tags_status status);

#endif
