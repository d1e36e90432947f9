/* What the tests of namespaces share: an owner's handle to a fresh store, and ways to use it. */
#ifndef TESTS_TENANTS_H
#define TESTS_TENANTS_H

#include "support.h"

#include <tags/tagkv.h>

extern tagkv *owner;

/* The store must pass tagkv_check at the end. */
int set_up_owner(void **state);
int tear_down_owner(void **state);

#define OWNER_CASE(name) cmocka_unit_test_setup_teardown(name, set_up_owner, tear_down_owner)

void close_owner(void);

/* Closes it first if it is open. */
void reopen_owner(enum open_mode mode);

/* Creates a namespace and opens it. `settings` may be NULL. */
tagkv *new_tenant(const char *name, const tagkv_settings *settings);
tagkv_stats stats_of(tagkv *db);

/* `wanted` is NULL for a key that must be missing. */
void assert_value(tagkv *db, const char *key, const char *wanted);

/* Puts `count` pairs whose keys and values contain `word`, until one fails. */
tags_status fill_tenant(tagkv *db, const char *word, size_t count, size_t value_size);

#endif
