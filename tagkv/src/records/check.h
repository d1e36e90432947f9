/* Checks that a namespace's records and all that refers to them agree. */
#ifndef TAGKV_RECORDS_CHECK_H
#define TAGKV_RECORDS_CHECK_H

#include "annex.h"

struct annex_census {
    uint64_t subjects; /* those who are leaving too */
    bool has_shut;     /* some cannot be read, so the totals have not been checked */
};

tags_status annex_count(const struct annex *annex, struct annex_census *census);

/* TAGS_DAMAGED, with a message, at the first fault. It calls tags_release. */
tags_status annex_check(const struct annex *annex, const struct annex_census *census);

#endif
