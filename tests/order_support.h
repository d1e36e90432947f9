/* What the tests of order share: a database, and a watch on tagkv's lookups by rank and listings.
 */
#ifndef TESTS_ORDER_SUPPORT_H
#define TESTS_ORDER_SUPPORT_H

#include "support.h"

#include <tags/tagkv.h>

#include <stdatomic.h>

/* Open, relaxed, at STORE_PATH. It must pass tagkv_check at the end, unless `left_damaged`. */
extern tagkv *db;

/* How many bits of each rank tagkv is shown. With fewer than 62, keys share ranks. */
extern unsigned rank_bits;

/* The edges that tagkv has looked up by rank, or listed: the work of sorting and of seeking. */
extern atomic_size_t edges_visited;

int set_up_db(void **state);
int tear_down_db(void **state);
#define ORDER_CASE(name) cmocka_unit_test_setup_teardown(name, set_up_db, tear_down_db)

void reopen_db(enum open_mode mode);

#endif
