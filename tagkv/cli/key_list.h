/* Keys on standard output, each with a newline or a NUL after it. */
#ifndef TAGKV_CLI_KEY_LIST_H
#define TAGKV_CLI_KEY_LIST_H

#include "cli/escape.h"
#include "commands.h"
#include "output.h"

typedef struct key_list {
    output *out;
    char separator;
    uint64_t left_out; /* keys that contain the separator */
    excerpt first_left_out;
} key_list;

key_list key_list_open(const invocation *call, output *out);

/* `context` is the list. */
void key_list_add(void *context, tags_bytes key);

/* Reports any keys that were left out, and that the `fallback` can show them. */
bool key_list_is_whole(const key_list *list, const char *command_name, const char *fallback);

#endif
