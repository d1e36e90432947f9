#include "cli/escape.h"

#include <string.h>
#include <unistr.h>

enum {
    EXCERPT_BYTES = 120
};
_Static_assert(sizeof(excerpt) >= EXCERPT_BYTES * ESCAPE_GROWTH + sizeof "...", "excerpts fit");

static bool is_harmless(ucs4_t character, bool keep_layout)
{
    if (character == '\n' || character == '\t') {
        return keep_layout;
    }
    return character >= 0x20 && (character < 0x7f || character >= 0xa0);
}

size_t escape(char *escaped, tags_bytes text, bool keep_layout)
{
    static const char digits[] = "0123456789abcdef";
    const uint8_t *bytes = text.data;
    char *end = escaped;
    size_t at = 0;
    while (at < text.size) {
        ucs4_t character;
        int length = u8_mbtoucr(&character, bytes + at, text.size - at);
        if (length > 0 && is_harmless(character, keep_layout)) {
            end = mempcpy(end, bytes + at, (size_t)length);
            at += (size_t)length;
        } else {
            const char code[] = {'\\', 'x', digits[bytes[at] >> 4], digits[bytes[at] & 15]};
            end = mempcpy(end, code, sizeof code);
            at++;
        }
    }
    return (size_t)(end - escaped);
}

excerpt excerpt_of(tags_bytes bytes)
{
    excerpt shown = {""};
    bool cut = bytes.size > EXCERPT_BYTES;
    if (cut) {
        bytes.size = EXCERPT_BYTES;
    }
    size_t size = escape(shown.text, bytes, false);
    if (cut) {
        memcpy(shown.text + size, "...", sizeof "...");
    }
    return shown;
}
