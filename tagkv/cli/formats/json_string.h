/* Writes UTF-8 as JSON strings. */
#ifndef TAGKV_CLI_FORMATS_JSON_STRING_H
#define TAGKV_CLI_FORMATS_JSON_STRING_H

#include <yajl/yajl_gen.h>

#include "buffer.h"

typedef yajl_gen json_string_writer;

/* The writer appends to `text`. Returns NULL after reporting why. */
json_string_writer json_string_open(buffer *text, bool for_terminal);
void json_string_close(json_string_writer writer);

void json_string_write(json_string_writer writer, tags_bytes string);

#endif
