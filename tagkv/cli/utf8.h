/* Tells text from other bytes. */
#ifndef TAGKV_CLI_UTF8_H
#define TAGKV_CLI_UTF8_H

#include <string.h>
#include <unistr.h>

#include <tags/tags.h>

/* Returns the first byte that is not UTF-8, or NULL. Skips ASCII faster than u8_check does. */
static inline const uint8_t *utf8_first_error(tags_bytes bytes)
{
    const uint8_t *text = bytes.data;
    size_t ascii = 0;
    for (; bytes.size - ascii >= sizeof(uint64_t); ascii += sizeof(uint64_t)) {
        uint64_t word;
        memcpy(&word, text + ascii, sizeof word);
        if ((word & UINT64_C(0x8080808080808080)) != 0)
            break;
    }
    return ascii == bytes.size ? NULL : u8_check(text + ascii, bytes.size - ascii);
}

#endif
