/* The options that choose a range of keys. */
#ifndef TAGKV_CLI_RANGE_H
#define TAGKV_CLI_RANGE_H

#include <tags/tagkv.h>

#include "commands.h"

/* Returns false after reporting why. */
bool range_from_options(const invocation *call, tagkv_range *range);

static inline bool range_is_given(const tagkv_range *range)
{
    return range->prefix.data != NULL || range->from.data != NULL || range->to.data != NULL;
}

#endif
