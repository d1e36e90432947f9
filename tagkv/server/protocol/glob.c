#include "protocol/glob.h"

/* `at` is just past the bracket, and is left just past the set. A set need not be closed. */
static bool set_holds(const uint8_t **at, const uint8_t *end, uint8_t byte)
{
    const uint8_t *next = *at;
    bool negated = next < end && *next == '^';
    next += negated;
    bool found = false;
    while (next < end && *next != ']') {
        if (*next == '\\' && end - next >= 2) {
            found |= next[1] == byte;
            next += 2;
        } else if (end - next >= 3 && next[1] == '-') {
            found |= (byte >= next[0] && byte <= next[2]) || (byte >= next[2] && byte <= next[0]);
            next += 3;
        } else {
            found |= *next++ == byte;
        }
    }
    *at = next + (next < end);
    return found != negated;
}

/* Takes an element of the pattern, other than a star. */
static bool element_matches(const uint8_t **at, const uint8_t *end, uint8_t byte)
{
    uint8_t element = *(*at)++;
    if (element == '[') {
        return set_holds(at, end, byte);
    }
    if (element == '\\' && *at < end) {
        return *(*at)++ == byte;
    }
    return element == '?' || element == byte;
}

/* Only the latest star ever needs to take more: whatever an earlier one could take, it can too. */
bool glob_matches(tags_bytes pattern, tags_bytes text)
{
    const uint8_t *at = pattern.data;
    const uint8_t *end = at + pattern.size;
    const uint8_t *bytes = text.data;
    const uint8_t *after_star = NULL;
    size_t star_reach = 0;
    for (size_t i = 0; i < text.size;) {
        if (at < end && *at == '*') {
            after_star = ++at;
            star_reach = i;
            if (at == end) {
                return true;
            }
        } else if (at < end && element_matches(&at, end, bytes[i])) {
            i++;
        } else if (after_star != NULL) {
            at = after_star;
            i = ++star_reach;
        } else {
            return false;
        }
    }
    while (at < end && *at == '*') {
        at++;
    }
    return at == end;
}
