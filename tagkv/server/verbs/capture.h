/* Runs one of the program's commands for a client, as its login, and keeps what that prints. */
#ifndef TAGKV_SERVER_CAPTURE_H
#define TAGKV_SERVER_CAPTURE_H

#include "verbs/call.h"

typedef struct capture_plan {
    const char *command;
    const char *const *allowed; /* the options that a client may name; ends with NULL */
    size_t operands;            /* of the client's arguments, before those options */
    const char *fixed_operand;  /* instead, or NULL */
    bool prints_json;           /* unless the client names a format */
    bool covers_store;          /* for the owner, and not just the selected namespace */
    /* Runs in place of the command's function, and writes the reply. May be NULL. */
    bool (*instead)(call *asked, const invocation *line);
} capture_plan;

/*
 * The client gives the command's options by their names: `SUBJECT x` for `--subject x`. The reply
 * is what it printed if it `prints_json`, or else OK; or the first of its messages as an error.
 */
tags_status capture_run(call *asked, const capture_plan *plan);

#endif
