#ifndef TAGKV_ORDER_CHECK_H
#define TAGKV_ORDER_CHECK_H

#include "mark.h"

/* Verifies the invariants of tree.h and index.h. TAGS_DAMAGED comes with a message of which. */
/* `has_shut` says that some of the keys cannot be read, and so not counted. */
tags_status order_check(const struct order *order, bool has_shut);

#endif
