#include "text.h"

#include <stdio.h>
#include <strings.h>
#include <unicase.h>
#include <unictype.h>
#include <unistr.h>

#include "cli/escape.h"

/* Far faster than libunistring, which takes a character at a time. */
static size_t count_leading_ascii(tags_bytes bytes)
{
    const uint8_t *text = bytes.data;
    size_t ascii = 0;
    for (; bytes.size - ascii >= sizeof(uint64_t); ascii += sizeof(uint64_t)) {
        uint64_t word;
        memcpy(&word, text + ascii, sizeof word);
        if ((word & UINT64_C(0x8080808080808080)) != 0) {
            break;
        }
    }
    while (ascii < bytes.size && text[ascii] < 0x80) {
        ascii++;
    }
    return ascii;
}

const uint8_t *text_first_error(tags_bytes bytes)
{
    size_t ascii = count_leading_ascii(bytes);
    return ascii == bytes.size ? NULL
                               : u8_check((const uint8_t *)bytes.data + ascii, bytes.size - ascii);
}

tags_bytes text_take_until(tags_bytes *text, const char *separators)
{
    const char *start = text->data;
    size_t size = 0;
    while (size < text->size && (start[size] == '\0' || strchr(separators, start[size]) == NULL)) {
        size++;
    }
    size_t taken = size < text->size ? size + 1 : size;
    *text = (tags_bytes){start + taken, text->size - taken};
    return (tags_bytes){start, size};
}

static bool is_visible_ascii(uint8_t byte)
{
    return byte > ' ' && byte < 0x80;
}

tags_bytes text_trim(tags_bytes text)
{
    const uint8_t *start = text.data;
    const uint8_t *end = start + text.size;
    ucs4_t character;
    while (start < end && !is_visible_ascii(*start)) {
        int length = u8_mbtouc(&character, start, (size_t)(end - start));
        if (!uc_is_property_white_space(character)) {
            break;
        }
        start += length;
    }
    while (start < end && !is_visible_ascii(end[-1])) {
        const uint8_t *last = u8_prev(&character, end, start);
        if (last == NULL || !uc_is_property_white_space(character)) {
            break;
        }
        end = last;
    }
    return (tags_bytes){start, (size_t)(end - start)};
}

name_match text_match_name(tags_bytes name, tags_bytes wanted)
{
    if (text_equals(name, wanted)) {
        return NAME_EXACT;
    }
    int order = 1;
    if (count_leading_ascii(name) < name.size || count_leading_ascii(wanted) < wanted.size) {
        if (u8_casecmp(name.data, name.size, wanted.data, wanted.size, NULL, UNINORM_NFD, &order) !=
            0) {
            return NAME_DIFFERS;
        }
    } else if (name.size == wanted.size) {
        order = strncasecmp(name.data, wanted.data, name.size);
    }
    return order == 0 ? NAME_IN_OTHER_CASE : NAME_DIFFERS;
}

void name_list_add(name_list *list, tags_bytes name)
{
    if (list->is_cut) {
        return;
    }
    char *end = list->text + list->size;
    size_t room = sizeof list->text - list->size;
    list->is_cut = room < sizeof(excerpt) + sizeof ", '', ...";
    list->size += (size_t)(list->is_cut ? snprintf(end, room, ", ...")
                                        : snprintf(end, room, "%s'%s'", list->size > 0 ? ", " : "",
                                                   excerpt_of(name).text));
}
