#include "range.h"

#include <unistr.h>

#include "cli/escape.h"
#include "cli/report.h"
#include "store.h"

const command_option prefix_option = {"prefix", 0, "TEXT", "list, del: keys that start with TEXT"};
const command_option from_option = {"from", 0, "KEY", "list, del: keys from KEY on, in byte order"};
const command_option to_option = {"to", 0, "KEY", "list, del: keys before KEY, and not KEY itself"};

static bool bound_from(const invocation *call, const command_option *option, tags_bytes *bound)
{
    const char *value = option_value(call, option);
    *bound = (tags_bytes){NULL, 0};
    return value == NULL || key_from_argument(value, bound);
}

bool range_check(const tagkv_range *range, const char *from_name, const char *to_name)
{
    tags_bytes from = range->from;
    tags_bytes to = range->to;
    return from.data == NULL || to.data == NULL ||
           u8_cmp2(from.data, from.size, to.data, to.size) <= 0 ||
           report("%s '%s' comes after %s '%s'; %s is always the lower bound", from_name,
                  excerpt_of(from).text, to_name, excerpt_of(to).text, from_name);
}

bool range_from_options(const invocation *call, tagkv_range *range)
{
    return bound_from(call, &prefix_option, &range->prefix) &&
           bound_from(call, &from_option, &range->from) &&
           bound_from(call, &to_option, &range->to) && range_check(range, "--from", "--to");
}
