/* Opens the store that a command line names, and turns its arguments into keys. */
#ifndef TAGKV_CLI_STORE_H
#define TAGKV_CLI_STORE_H

#include <tags/privacy.h>

#include "commands.h"

enum {
    SCAN_BATCH = 256 /* keys or records that a command asks for at a time */
};

typedef enum store_access {
    STORE_READ,
    STORE_WRITE,
    STORE_CREATE,
    STORE_INIT /* it must be new */
} store_access;

/* Every command gets the owner's handle here, and gives it back here. Neither call reports. */
tags_status store_acquire(const invocation *call, store_access access, tagkv **owner);

/* Accepts NULL. Unless it is to `keep` it, a store that the handle created is removed. */
tags_status store_release(tagkv *owner, bool keep);

/* The same two with reports. They return NULL, or false unless all went well. */
tagkv *store_open(const invocation *call, store_access access);
bool store_close(tagkv *owner, bool work_succeeded);

/* The namespace that --ns names, or the default one. */
tags_bytes namespace_named_by(const invocation *call);

/* The principal that --as names, or NULL for the owner. */
const char *principal_named_by(const invocation *call);

/* A handle that acts as that principal, for `purpose` unless it is NULL. It may be `owner` itself.
 */
bool namespace_open(const invocation *call, tagkv *owner, tags_bytes name, const char *purpose,
                    tagkv **db);

/* Accepts NULL. */
void namespace_close(tagkv *owner, tagkv *db);

/* A store that is open for work in the namespace of --ns. */
typedef struct tenant {
    tagkv *owner;
    tagkv *db; /* may be the same handle */
} tenant;

bool tenant_open(tenant *opened, const invocation *call, store_access access, const char *purpose);
bool tenant_close(tenant *opened, bool work_succeeded);

/* Refuses a key that is too long, so that a command can do so before it changes anything. */
bool key_from_argument(const char *argument, tags_bytes *key);

/* succeeded(), for a call that was given the name of a namespace. */
bool namespace_succeeded(const invocation *call, tags_bytes name, tags_status status);

void report_missing_key(const invocation *call, tags_bytes key);

#endif
