#include "key_list.h"

#include <inttypes.h>

#include "cli/report.h"

key_list key_list_open(const invocation *call, output *out)
{
    return (key_list){.out = out,
                      .separator = option_value(call, &null_option) != NULL ? '\0' : '\n'};
}

void key_list_add(void *context, tags_bytes key)
{
    key_list *list = context;
    if (memchr(key.data, list->separator, key.size) == NULL) {
        output_text(list->out, key, false);
        buffer_append(&list->out->pending, &list->separator, 1);
        return;
    }
    if (list->left_out == 0) {
        list->first_left_out = excerpt_of(key);
    }
    list->left_out++;
}

bool key_list_is_whole(const key_list *list, const char *command_name, const char *fallback)
{
    if (list->left_out == 0) {
        return true;
    }
    const char *keys = list->left_out == 1 ? "key that contains" : "keys that contain";
    if (list->separator == '\0') {
        return report("left out %" PRIu64 " %s a NUL, such as '%s'; use 'tagkv %s'", list->left_out,
                      keys, list->first_left_out.text, fallback);
    }
    return report("left out %" PRIu64
                  " %s a newline, such as '%s'; use 'tagkv %s -0' or 'tagkv %s'",
                  list->left_out, keys, list->first_left_out.text, command_name, fallback);
}
