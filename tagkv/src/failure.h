/* Carries a failure and its message past calls that may set another. */
#ifndef TAGKV_FAILURE_H
#define TAGKV_FAILURE_H

#include <tags/tags.h>

#include <stdio.h>

struct failure {
    tags_status status;
    char message[512];
};

static inline struct failure failure_keep(tags_status status)
{
    struct failure failure = {.status = status};
    snprintf(failure.message, sizeof failure.message, "%s", tags_message());
    return failure;
}

/* Sets the message again, and returns the status. */
static inline tags_status failure_report(const struct failure *failure)
{
    return tags_fail(failure->status, "%s", failure->message);
}

#endif
