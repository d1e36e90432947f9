#include "header.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "cli/escape.h"
#include "cli/report.h"
#include "text.h"

#define SEPARATORS ",;\t|"

enum {
    PREVIEW_BYTES = 128 << 10,
    PREVIEW_ROWS = 100
};

/* ---- Columns ---- */

tags_bytes header_name(const row *header, size_t column)
{
    return text_trim(row_cell(header, column));
}

/* Returns how many columns match equally well, and sets `column` to the last. */
static size_t match_columns(const row *header, const char *name, size_t *column)
{
    tags_bytes wanted = text_trim(text_of(name));
    name_match best = NAME_IN_OTHER_CASE;
    size_t matches = 0;
    for (size_t i = 0; i < header->width; i++) {
        name_match match = text_match_name(header_name(header, i), wanted);
        if (match >= best) {
            matches = match == best ? matches + 1 : 1;
            best = match;
            *column = i;
        }
    }
    return matches;
}

bool header_has(const row *header, const char *name)
{
    size_t column;
    return match_columns(header, name, &column) > 0;
}

bool header_refuse(const input *in, const row *header, const char *cause)
{
    name_list names = {0};
    for (size_t i = 0; i < header->width; i++) {
        name_list_add(&names, header_name(header, i));
    }
    return input_report(in, header->line_number, "%s; the columns are %s", cause, names.text);
}

bool header_find(const input *in, const row *header, const char *name, size_t *column)
{
    size_t matches = match_columns(header, name, column);
    if (matches == 1) {
        return true;
    }
    char cause[sizeof(excerpt) + 64];
    snprintf(cause, sizeof cause, "%s column is called '%s'", matches == 0 ? "no" : "more than one",
             excerpt_of(text_of(name)).text);
    return header_refuse(in, header, cause);
}

static int compare_names(const void *left, const void *right)
{
    const tags_bytes *one = left;
    const tags_bytes *other = right;
    if (one->size != other->size) {
        return one->size < other->size ? -1 : 1;
    }
    return memcmp(one->data, other->data, one->size);
}

bool header_check_distinct(const input *in, const row *header)
{
    tags_bytes *names = calloc(header->width, sizeof *names);
    if (names == NULL) {
        return report("out of memory");
    }
    for (size_t i = 0; i < header->width; i++) {
        names[i] = header_name(header, i);
    }
    qsort(names, header->width, sizeof *names, compare_names);
    bool ok = true;
    for (size_t i = 1; ok && i < header->width; i++) {
        if (names[i].size > 0 && text_equals(names[i], names[i - 1])) {
            ok = input_report(in, header->line_number,
                              "more than one column is called '%s'; rename one, or give --value",
                              excerpt_of(names[i]).text);
        }
    }
    free(names);
    return ok;
}

/* ---- The search for the header ---- */

/* How much a row looks like the header, from least to most. */
typedef enum likeness {
    NO_ROW,
    FIRST_ROW,
    HEADS_ROWS, /* has several cells, and no fewer than the next row */
    NAME_ALONE, /* is only the key's name, as a title can be too */
    HAS_NAMES
} likeness;

typedef struct candidate {
    layout layout;
    likeness likeness;
    size_t width;
} candidate;

static void consider(candidate *best, likeness rank, uint64_t line_number, size_t width)
{
    if (rank > best->likeness) {
        *best = (candidate){{best->layout.separator, line_number}, rank, width};
    }
}

/* `preview` is a copy, which shares the bytes that the input holds and never reads more. */
static bool try_separator(input preview, const char *key_name, const char *value_name,
                          candidate *best)
{
    preview.ended = true;
    row_reader rows;
    rows_open(&rows, &preview, best->layout.separator, true);
    row cells = {0};
    candidate above = {0};
    input_result next = INPUT_END;
    for (size_t i = 0; i < PREVIEW_ROWS && best->likeness != HAS_NAMES &&
                       (next = rows_next(&rows, &cells)) == INPUT_LINE;
         i++) {
        consider(best, FIRST_ROW, cells.line_number, cells.width);
        if (above.width > 1 && above.width >= cells.width) {
            consider(best, HEADS_ROWS, above.layout.header_line, above.width);
        }
        if (header_has(&cells, key_name) &&
            (value_name == NULL || header_has(&cells, value_name))) {
            consider(best, cells.width > 1 ? HAS_NAMES : NAME_ALONE, cells.line_number,
                     cells.width);
        }
        above = (candidate){.layout.header_line = cells.line_number, .width = cells.width};
    }
    row_free(&cells);
    rows_close(&rows);
    return next != INPUT_FAILED;
}

/* Excel's way to name the separator. Returns 0 if the first line is something else. */
static char take_separator_line(input *in)
{
    input preview = *in;
    preview.ended = true;
    tags_bytes line;
    if (input_next_whole_line(&preview, &line) != INPUT_LINE) {
        return 0;
    }
    text_take_byte_order_mark(&line);
    text_take(&line, "\"");
    if (!(text_take(&line, "sep=") || text_take(&line, "SEP=")) || line.size == 0) {
        return 0;
    }
    const char *rest = line.data;
    char separator = rest[0];
    if (separator == '"' || !(ispunct((uint8_t)separator) || isblank((uint8_t)separator))) {
        return 0;
    }
    for (size_t i = 1; i < line.size; i++) {
        if (rest[i] != separator && rest[i] != '"' && !isspace((uint8_t)rest[i])) {
            return 0;
        }
    }
    in->consumed = preview.consumed;
    in->line_number = preview.line_number;
    return separator;
}

static bool is_better(const candidate *one, const candidate *other)
{
    if (one->likeness != other->likeness) {
        return one->likeness > other->likeness;
    }
    return one->likeness == HAS_NAMES ? one->layout.header_line < other->layout.header_line
                                      : one->width > other->width;
}

bool header_locate(input *in, char usual_separator, const char *key_name, const char *value_name,
                   layout *found)
{
    if (!input_read_all(in, PREVIEW_BYTES)) {
        return false;
    }
    char stated = take_separator_line(in);
    candidate best = {.layout.separator = (char)(stated != 0 ? stated : usual_separator)};
    if (!try_separator(*in, key_name, value_name, &best)) {
        return false;
    }
    for (const char *each = stated != 0 ? "" : SEPARATORS; *each != '\0'; each++) {
        candidate other = {.layout.separator = *each};
        if (*each != usual_separator && !try_separator(*in, key_name, value_name, &other)) {
            return false;
        }
        if (other.likeness == HAS_NAMES && best.likeness == HAS_NAMES &&
            other.layout.header_line == best.layout.header_line) {
            return input_report(in, best.layout.header_line,
                                "the separator could be '%c' or '%c'; name it in a first line such "
                                "as sep=%c",
                                best.layout.separator, *each, best.layout.separator);
        }
        if (is_better(&other, &best)) {
            best = other;
        }
    }
    *found = best.layout;
    return true;
}
