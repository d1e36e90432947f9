/*
 * The namespaces that a search covers. Each has subjects of its own, so a command that is given a
 * subject and no namespace could answer for a part of someone's data as if that were all of it.
 */
#ifndef TAGKV_CLI_PRIVACY_SCOPE_H
#define TAGKV_CLI_PRIVACY_SCOPE_H

#include "buffer.h"
#include "store.h"

/* Zeroed, it is empty. Every failure in this module is reported. */
typedef struct scope {
    buffer names; /* each after a byte for its size */
} scope;

/* Those of --ns or --all-namespaces; or "default", unless another knows `subject`, which may be
 * NULL. */
bool scope_from_options(scope *covered, const invocation *call, tagkv *owner, const char *subject);

/* That of --ns, or else all. */
bool scope_widest(scope *covered, const invocation *call, tagkv *owner);

bool scope_add_all(scope *covered, tagkv *owner);

/* Keeps only the namespaces that know `subject`, unless that is NULL. */
bool scope_narrow(scope *covered, const invocation *call, tagkv *owner, const char *subject);

/* Gives the names one by one, from an `*offset` of 0. */
bool scope_next(const scope *covered, size_t *offset, tags_bytes *name);

void scope_free(scope *covered);

bool namespace_knows(const invocation *call, tagkv *owner, tags_bytes name, const char *subject,
                     bool *knows);

#endif
