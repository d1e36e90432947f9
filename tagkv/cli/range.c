#include "range.h"

#include <string.h>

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

bool range_from_options(const invocation *call, tagkv_range *range)
{
    if (!bound_from(call, &prefix_option, &range->prefix) ||
        !bound_from(call, &from_option, &range->from) ||
        !bound_from(call, &to_option, &range->to)) {
        return false;
    }
    if (range->from.data != NULL && range->to.data != NULL &&
        strcmp(range->from.data, range->to.data) > 0) {
        return report("--from '%s' comes after --to '%s'; --from is always the lower bound",
                      excerpt_of(range->from).text, excerpt_of(range->to).text);
    }
    return true;
}
