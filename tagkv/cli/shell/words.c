#include "words.h"

#include <ctype.h>

#include "cli/escape.h"
#include "formats/hex.h"

typedef struct scanner {
    const char *next;
    const char *end;
} scanner;

static bool is_separator(char character)
{
    return character == ' ' || character == '\t' || character == '\r' || character == '\n';
}

static bool take_escape(scanner *text, buffer *bytes)
{
    static const char letters[] = "nrt0";
    static const char meanings[] = "\n\r\t";
    if (text->next == text->end) {
        return false;
    }
    char code = *text->next++;
    if (code == 'x') {
        if (text->end - text->next < 2) {
            return false;
        }
        text->next += 2;
        return hex_decode(bytes, (tags_bytes){text->next - 2, 2});
    }
    const char *letter = memchr(letters, code, sizeof letters - 1);
    if (letter != NULL) {
        return buffer_append(bytes, &meanings[letter - letters], 1);
    }
    return code >= ' ' && code < 0x7f && !isalnum((uint8_t)code) && buffer_append(bytes, &code, 1);
}

static split_result take_word(scanner *text, buffer *bytes)
{
    char quote = 0;
    while (text->next < text->end && (quote != 0 || !is_separator(*text->next))) {
        char character = *text->next++;
        if (quote == 0 && (character == '"' || character == '\'')) {
            quote = character;
        } else if (quote != 0 && character == quote) {
            quote = 0;
        } else if (character != '\\' || quote == '\'') {
            buffer_append(bytes, &character, 1);
        } else if (!take_escape(text, bytes)) {
            return SPLIT_BAD_ESCAPE;
        }
    }
    return quote == 0 ? SPLIT_OK : SPLIT_OPEN_QUOTE;
}

split_result words_split(words *line, tags_bytes text)
{
    line->count = line->spans.size = line->bytes.size = 0;
    line->ends_in_word = false;
    const char *start = text.data;
    scanner rest = {start, start + text.size};
    split_result result = SPLIT_OK;
    while (result == SPLIT_OK && rest.next < rest.end && (line->count > 0 || *rest.next != '#')) {
        line->ends_in_word = !is_separator(*rest.next);
        if (!line->ends_in_word) {
            rest.next++;
            continue;
        }
        line->last_start = (size_t)(rest.next - start);
        span word = {.offset = line->bytes.size};
        result = take_word(&rest, &line->bytes);
        word.size = line->bytes.size - word.offset;
        line->count += buffer_append(&line->spans, &word, sizeof word);
    }
    return line->bytes.failed || line->spans.failed ? SPLIT_FAILED : result;
}

tags_bytes words_at(const words *line, size_t index)
{
    span word;
    memcpy(&word, line->spans.data + index * sizeof word, sizeof word);
    return buffer_part(&line->bytes, word);
}

void words_free(words *line)
{
    buffer_free(&line->spans);
    buffer_free(&line->bytes);
}

void words_quote(buffer *text, tags_bytes bytes)
{
    if (bytes.size == 0) {
        buffer_append_string(text, "''");
        return;
    }
    if (!buffer_reserve(text, bytes.size * ESCAPE_GROWTH)) {
        return;
    }
    const char *run = bytes.data;
    const char *end = run + bytes.size;
    for (const char *at = run;; at++) {
        if (at < end && *at != ' ' && *at != '"' && *at != '\'' && *at != '\\') {
            continue;
        }
        text->size += escape(text->data + text->size, (tags_bytes){run, (size_t)(at - run)}, false);
        if (at == end) {
            return;
        }
        text->data[text->size++] = '\\';
        text->data[text->size++] = *at;
        run = at + 1;
    }
}
