/* The state of a tagkv store that has namespaces, and how to read it back. */
#ifndef POWER_TENANTS_MODEL_H
#define POWER_TENANTS_MODEL_H

#include "secrets.h"

#include <tags/tagkv.h>

#define TENANTS 4 /* the first is "default" */
#define PAIRS 8

/* Widths are chosen so that there is no padding to digest. */
struct pair {
    secret key; /* 0 if the pair is absent */
    secret value;
    uint32_t size;
};

struct tenant {
    secret name;   /* 0 for "default", and for a tenant that is absent */
    secret filler; /* spells both the keys and the values of the pairs numbered from PAIRS on */
    uint16_t filler_count;
    uint16_t max_keys;
    struct pair pairs[PAIRS];
};

struct tenants {
    struct secrets spared; /* none: every namespace is secure */
    struct tenant all[TENANTS];
};

/* A key or a name: a secret's marker, and then the number of its pair or tenant. */
struct word {
    uint8_t marker[MARKER_BYTES];
    uint16_t number;
};

tags_bytes tenants_word(secret marker, size_t number, struct word *buffer);
tags_bytes tenants_name(const struct tenants *state, size_t number, struct word *buffer);

/* A handle that lasts until tenants_close_handle, so that it can grow stale. */
tagkv *tenants_handle(tagkv *owner, tags_bytes name, size_t number);
void tenants_close_handle(size_t number);

uint64_t tenants_digest_store(tagkv *owner);
uint64_t tenants_digest_state(const void *state);
void tenants_list_secrets(const void *state, struct secrets *live);

#endif
