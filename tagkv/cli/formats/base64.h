/* Padded base64 in the standard alphabet (RFC 4648), for text of less than 2 GiB. */
#ifndef TAGKV_CLI_BASE64_H
#define TAGKV_CLI_BASE64_H

#include <tags/tags.h>

#include "buffer.h"

/* Both append to their buffer. */
bool base64_encode(buffer *text, tags_bytes bytes);

/* Accepts only what base64_encode writes. */
bool base64_decode(buffer *bytes, tags_bytes text);

#endif
