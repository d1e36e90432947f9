/* Opens the store that a command line names, and turns its arguments into keys. */
#ifndef TAGKV_CLI_STORE_H
#define TAGKV_CLI_STORE_H

#include <tags/tagkv.h>

#include "commands.h"

typedef enum store_access {
    STORE_READ,
    STORE_EXPORT, /* to read all of it: several namespaces are an error, unless --ns picks one */
    STORE_WRITE,
    STORE_CREATE
} store_access;

/* Opens the namespace that --ns names, or "default". Returns NULL after reporting why. */
tagkv *store_open(const invocation *call, store_access access);

/* Closes the store; if the work failed, one that it created is removed. True if all went well. */
bool store_close(tagkv *db, bool work_succeeded);

/* Refuses a key that is too long, so that a command can do so before it changes anything. */
bool key_from_argument(const char *argument, tags_bytes *key);

/* succeeded(), for a call that was given the name of a namespace. */
bool namespace_succeeded(const invocation *call, tags_bytes name, tags_status status);

void report_missing_key(const invocation *call, tags_bytes key);

#endif
