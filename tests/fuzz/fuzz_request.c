/* The server's reader of requests, and its patterns. The first byte picks the limits and the steps.
 */
#include <fnmatch.h>

#include "fuzz.h"
#include "protocol/glob.h"
#include "protocol/reply.h"
#include "protocol/request.h"

static bool same_arguments(const request *one, const request *other)
{
    bool same = one->count == other->count;
    for (size_t i = 0; same && i < one->count; i++) {
        tags_bytes word = one->arguments[i];
        same = word.size == other->arguments[i].size &&
               memcmp(word.data, other->arguments[i].data, word.size) == 0;
    }
    return same;
}

/* Each try is on a new copy of just the bytes so far, so that reading beyond them is caught. */
static void check_in_pieces(tags_bytes bytes, const request_limits *limits, size_t step,
                            request_result expected, const request *whole)
{
    request next = {0};
    request_progress progress = {0};
    request_result result = REQUEST_INCOMPLETE;
    for (size_t size = 0; result == REQUEST_INCOMPLETE && size < bytes.size;) {
        size = size + step < bytes.size ? size + step : bytes.size;
        char *copy = malloc(size);
        REQUIRE(copy != NULL);
        memcpy(copy, bytes.data, size);
        result = request_read(&next, (tags_bytes){copy, size}, limits, &progress);
        REQUIRE(result != REQUEST_WHOLE ||
                (next.size == whole->size && same_arguments(&next, whole)));
        free(copy);
    }
    REQUIRE(result == expected);
    request_free(&next);
}

static void check_round_trip(const request *whole)
{
    replies out = {.limit = SIZE_MAX};
    reply_array(&out, whole->count);
    for (size_t i = 0; i < whole->count; i++) {
        reply_bulk(&out, whole->arguments[i]);
    }
    request again = {0};
    request_limits none = {SIZE_MAX, SIZE_MAX};
    REQUIRE(request_read(&again, spool_from(&out.bytes, 0), &none, &(request_progress){0}) ==
            REQUEST_WHOLE);
    REQUIRE(again.size == spool_size(&out.bytes) && same_arguments(&again, whole));
    request_free(&again);
    spool_free(&out.bytes);
}

/* Without sets, escapes and NULs, fnmatch must agree. */
static void check_pattern(tags_bytes pattern, tags_bytes text)
{
    bool matches = glob_matches(pattern, text);
    char *pattern_string = strndup(pattern.data, pattern.size);
    char *string = strndup(text.data, text.size);
    REQUIRE(pattern_string != NULL && string != NULL);
    if (strcspn(pattern_string, "[\\") == pattern.size && strlen(string) == text.size) {
        REQUIRE(matches == (fnmatch(pattern_string, string, 0) == 0));
    }
    free(pattern_string);
    free(string);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size == 0) {
        return 0;
    }
    request_limits limits =
        data[0] & 16 ? (request_limits){40, 3} : (request_limits){1 << 20, 1000};
    request next = {0};
    request_result result = REQUEST_WHOLE;
    for (size_t at = 1; result == REQUEST_WHOLE; at += next.size) {
        tags_bytes rest = {data + at, size - at};
        result = request_read(&next, rest, &limits, &(request_progress){0});
        check_in_pieces(rest, &limits, data[0] % 16U + 1, result, &next);
        if (result == REQUEST_WHOLE) {
            REQUIRE(next.size > 0 && next.size <= rest.size && next.size <= limits.bytes);
            REQUIRE(next.count <= limits.arguments);
            check_round_trip(&next);
        }
        if (result == REQUEST_WHOLE && next.count == 2) {
            check_pattern(next.arguments[0], next.arguments[1]);
        }
        REQUIRE(result != REQUEST_MALFORMED || next.problem != NULL);
    }
    request_free(&next);
    return 0;
}
