/* Bytes as pairs of hexadecimal digits. */
#ifndef TAGKV_CLI_FORMATS_HEX_H
#define TAGKV_CLI_FORMATS_HEX_H

#include <tags/tagkv.h>

#include "buffer.h"

/* Enough for a line that holds the largest pair. */
#define HEX_LONGEST_LINE (2 * (TAGKV_MAX_KEY_SIZE + TAGKV_MAX_VALUE_SIZE) + 64)

/* Both append to their buffer. */
void hex_encode(buffer *text, tags_bytes bytes, bool lower_case);
bool hex_decode(buffer *bytes, tags_bytes text);

#endif
