#include "protocol/request.h"

#include <stdlib.h>

#include <openssl/crypto.h>

enum {
    MAX_DIGITS = 18,
    USUAL_ARGUMENTS = 256
};

typedef struct scanner {
    const char *at;
    const char *end;
} scanner;

static request_result malformed(request *next, const char *problem)
{
    next->problem = problem;
    return REQUEST_MALFORMED;
}

static bool make_room(request *next, size_t count)
{
    if (count <= next->capacity) {
        return true;
    }
    size_t capacity = count + USUAL_ARGUMENTS;
    free(next->arguments);
    next->arguments = malloc(capacity * sizeof *next->arguments);
    next->capacity = next->arguments != NULL ? capacity : 0;
    return next->arguments != NULL;
}

/* ---- Arrays ---- */

/* Reads the digits and the CRLF that follow the byte at which `text` stands. */
static inline request_result read_length(scanner *text, size_t *length)
{
    const char *first = text->at + 1;
    const char *at = first;
    size_t number = 0;
    while (at < text->end && *at >= '0' && *at <= '9' && at - first < MAX_DIGITS) {
        number = number * 10 + (size_t)(*at++ - '0');
    }
    if (text->end - at < 2) {
        return REQUEST_INCOMPLETE;
    }
    if (at == first || at[0] != '\r' || at[1] != '\n') {
        return REQUEST_MALFORMED;
    }
    text->at = at + 2;
    *length = number;
    return REQUEST_WHOLE;
}

/* Goes on from `progress`, and stores the arguments unless `into` is NULL. */
static inline request_result read_strings(request *next, tags_bytes bytes, size_t most_bytes,
                                          request_progress *progress, tags_bytes *into)
{
    const char *start = bytes.data;
    scanner text = {start + progress->offset, start + bytes.size};
    for (; progress->arguments_left > 0; progress->arguments_left--) {
        if (text.at == text.end) {
            return REQUEST_INCOMPLETE;
        }
        if (*text.at != '$') {
            return malformed(next, "expected '$': a request is an array of bulk strings");
        }
        size_t size = 0;
        request_result result = read_length(&text, &size);
        if (result != REQUEST_WHOLE) {
            return result == REQUEST_MALFORMED ? malformed(next, "invalid bulk length") : result;
        }
        size_t after = (size_t)(text.at - start) + size + 2;
        if (after > most_bytes) {
            return malformed(next, "the request is over the size limit");
        }
        if (after > bytes.size) {
            return REQUEST_INCOMPLETE;
        }
        if (text.at[size] != '\r' || text.at[size + 1] != '\n') {
            return malformed(next, "a bulk string is longer than its length says");
        }
        if (into != NULL) {
            *into++ = (tags_bytes){text.at, size};
        }
        text.at = start + after;
        progress->offset = after;
    }
    return REQUEST_WHOLE;
}

static request_result read_array(request *next, tags_bytes bytes, const request_limits *limits,
                                 request_progress *progress)
{
    const char *start = bytes.data;
    scanner text = {start, start + bytes.size};
    request_result result = read_length(&text, &next->count);
    if (result != REQUEST_WHOLE) {
        return result == REQUEST_MALFORMED ? malformed(next, "invalid multibulk length") : result;
    }
    if (next->count > limits->arguments) {
        return malformed(next, "the request has too many arguments");
    }
    request_progress pass = {(size_t)(text.at - start), next->count};
    /* Memory is spent on a request only once all of it has come, not because it claims much. */
    if (progress->offset > 0 || next->count > next->capacity) {
        *progress = progress->offset > 0 ? *progress : pass;
        result = read_strings(next, bytes, limits->bytes, progress, NULL);
        if (result != REQUEST_WHOLE) {
            return result;
        }
        if (!make_room(next, next->count)) {
            return malformed(next, "out of memory");
        }
    }
    result = read_strings(next, bytes, limits->bytes, &pass, next->arguments);
    next->size = pass.offset;
    *progress = pass;
    return result;
}

/* ---- Lines ---- */

static bool is_blank(char byte)
{
    return byte == ' ' || (byte >= '\t' && byte <= '\r');
}

/* Takes what follows a backslash between double quotes. */
static char take_escape(scanner *text)
{
    static const char letters[] = {'n', 'r', 't', 'b', 'a'};
    char letter = *text->at++;
    if (letter == 'x' && text->end - text->at >= 2) {
        int high = OPENSSL_hexchar2int((unsigned char)text->at[0]);
        int low = OPENSSL_hexchar2int((unsigned char)text->at[1]);
        if (high >= 0 && low >= 0) {
            text->at += 2;
            return (char)(high * 16 + low);
        }
    }
    const char *known = memchr(letters, letter, sizeof letters);
    if (known == NULL) {
        return letter;
    }
    return "\n\r\t\b\a"[known - letters];
}

/* Appends a word to `words`, which has room. False if a quote does not end, or ends mid-word. */
static bool take_word(scanner *text, spool *words)
{
    char quote = 0;
    while (text->at < text->end && (quote != 0 || !is_blank(*text->at))) {
        char byte = *text->at++;
        bool escapes = byte == '\\' && text->at < text->end;
        if (quote == 0 && (byte == '"' || byte == '\'')) {
            quote = byte;
            continue;
        }
        if (quote != 0 && byte == quote) {
            return text->at == text->end || is_blank(*text->at);
        }
        if (escapes && quote == '"') {
            byte = take_escape(text);
        } else if (escapes && quote == '\'' && *text->at == '\'') {
            byte = *text->at++;
        }
        words->memory[words->end++] = byte;
    }
    return quote == 0;
}

static request_result read_line(request *next, tags_bytes bytes, const request_limits *limits,
                                request_progress *progress)
{
    const char *start = bytes.data;
    size_t most = limits->bytes < REQUEST_MAX_LINE ? limits->bytes : REQUEST_MAX_LINE;
    size_t window = bytes.size < most ? bytes.size : most;
    scanner text = {start, memchr(start + progress->offset, '\n', window - progress->offset)};
    if (text.end == NULL) {
        progress->offset = window;
        return window == most ? malformed(next, "too big inline request") : REQUEST_INCOMPLETE;
    }
    next->size = (size_t)(text.end - start) + 1;
    spool *words = &next->words;
    if (!make_room(next, next->size / 2 + 1) || !spool_reserve(words, next->size)) {
        return malformed(next, "out of memory");
    }
    for (next->count = 0;; next->count++) {
        while (text.at < text.end && is_blank(*text.at)) {
            text.at++;
        }
        if (text.at == text.end) {
            return REQUEST_WHOLE;
        }
        if (next->count == limits->arguments) {
            return malformed(next, "the request has too many arguments");
        }
        size_t before = words->end;
        if (!take_word(&text, words)) {
            return malformed(next, "unbalanced quotes in request");
        }
        next->arguments[next->count] = (tags_bytes){words->memory + before, words->end - before};
    }
}

request_result request_read(request *next, tags_bytes bytes, const request_limits *limits,
                            request_progress *progress)
{
    if (bytes.size == 0) {
        return REQUEST_INCOMPLETE;
    }
    if (!request_is_in_place(next)) {
        spool_truncate(&next->words, 0);
    }
    request_result result = *(const char *)bytes.data == '*'
                                ? read_array(next, bytes, limits, progress)
                                : read_line(next, bytes, limits, progress);
    if (result != REQUEST_INCOMPLETE) {
        *progress = (request_progress){0};
    }
    return result;
}

void request_rest(request *last)
{
    if (last->capacity > 2 * (size_t)USUAL_ARGUMENTS || last->words.memory != NULL) {
        request_free(last);
    }
}

void request_free(request *last)
{
    free(last->arguments);
    spool_free(&last->words);
    *last = (request){0};
}
