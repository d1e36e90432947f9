/* Messages on standard error. */
#ifndef TAGS_CLI_REPORT_H
#define TAGS_CLI_REPORT_H

#include <stdbool.h>

#include <tags/tags.h>

/* Starts each message. Set by application_run. */
extern const char *program_name;

/* Prints one line, with control characters escaped. Returns false, for a failing caller. */
__attribute__((format(printf, 1, 2))) bool report(const char *format, ...);

/* Returns whether a library call succeeded, and reports why if it did not. */
bool succeeded(tags_status status);

#endif
