/* Stops the benchmark when a call to libtags or tagkv fails. */
#ifndef BENCH_REQUIRE_H
#define BENCH_REQUIRE_H

#include <tags/tags.h>

#include "harness/fail.h"

static inline void require(tags_status status)
{
    if (status != TAGS_OK) {
        fail("%s", tags_message());
    }
}

#endif
