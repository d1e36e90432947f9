/* The options that choose a range of keys. */
#ifndef TAGKV_CLI_RANGE_H
#define TAGKV_CLI_RANGE_H

#include <tags/tagkv.h>

#include "commands.h"

/* These return false after reporting why. The names are what the user calls the bounds. */
bool range_check(const tagkv_range *range, const char *from_name, const char *to_name);
bool range_from_options(const invocation *call, tagkv_range *range);

static inline bool range_is_given(const tagkv_range *range)
{
    return range->prefix.data != NULL || range->from.data != NULL || range->to.data != NULL;
}

#endif
