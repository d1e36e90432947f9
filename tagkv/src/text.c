#include "text.h"

#include <string.h>

tags_status text_check(const char *text, const char *what)
{
    size_t size = text == NULL ? 0 : strnlen(text, TEXT_BYTES);
    if (size == 0) {
        return tags_fail(TAGS_INVALID, "the %s is empty", what);
    }
    if (size > TAGKV_MAX_TEXT) {
        return tags_fail(TAGS_LIMIT, "the %s is longer than the limit of %d bytes", what,
                         TAGKV_MAX_TEXT);
    }
    if (text[0] == ' ' || text[size - 1] == ' ') {
        return tags_fail(TAGS_INVALID, "the %s starts or ends with a space", what);
    }
    for (size_t i = 0; i < size; i++) {
        if ((uint8_t)text[i] < ' ' || text[i] == 0x7f) {
            return tags_fail(TAGS_INVALID, "the %s has a control character", what);
        }
    }
    return TAGS_OK;
}

static char lower(char letter)
{
    return (char)(letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter);
}

bool text_same(const char *one, const char *other)
{
    for (; *one != '\0' && lower(*one) == lower(*other); one++) {
        other++;
    }
    return *one == *other;
}

size_t text_fold(const char *text, char folded[TAGKV_MAX_TEXT])
{
    size_t size = 0;
    for (; size < TAGKV_MAX_TEXT && text[size] != '\0'; size++) {
        folded[size] = lower(text[size]);
    }
    return size;
}
