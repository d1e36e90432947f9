#include "cell.h"

#include "base64.h"
#include "cli/escape.h"
#include "header.h"
#include "text.h"

#define TEXT_PREFIX "'"
#define BASE64_PREFIX "base64:"

enum {
    MARK_COLUMN = 2,
    COLUMN_COUNT,
    MARK_COUNT = 4
};

static const char *const column_names[COLUMN_COUNT] = {"key", "value", "tagkv_escaped"};

/* Bit N of the index is set if column N is escaped. */
static const char *const marks[MARK_COUNT] = {"", "key", "value", "both"};

/* ---- Writing ---- */

typedef enum spelling {
    PLAIN,
    QUOTED,
    BASE64
} spelling;

static bool starts_formula(tags_bytes text)
{
    /* With their full-width forms, which spreadsheets in East Asian locales take too. */
    static const char *const signs[] = {"=", "+", "-", "@", "＝", "＋", "－", "＠"};
    for (size_t i = 0; i < sizeof signs / sizeof *signs; i++) {
        if (text_take(&text, signs[i])) {
            return true;
        }
    }
    return false;
}

static bool needs_apostrophe(tags_bytes text)
{
    tags_bytes trimmed = text_trim(text);
    for (const char *space = text.data; space != trimmed.data; space++) {
        if (*space == '\t' || *space == '\r' || *space == '\n') {
            return true;
        }
    }
    /* The reader would drop a byte order mark. */
    return starts_formula(trimmed) || text_take_byte_order_mark(&text);
}

/*
 * Where lists are separated by semicolons, a spreadsheet misses the quotes of a comma-separated
 * cell, and starts a new cell after each semicolon or line break in it.
 */
static bool starts_formula_if_split(const uint8_t *rest, const uint8_t *end)
{
    while (rest < end && (*rest == ' ' || *rest == '"')) {
        rest++;
    }
    return starts_formula((tags_bytes){rest, (size_t)(end - rest)});
}

static spelling choose_spelling(tags_bytes bytes, char separator)
{
    if (bytes.size > TEXT_MAX_SIZE || text_first_error(bytes) != NULL) {
        return BASE64;
    }
    spelling chosen = PLAIN;
    const uint8_t *end = (const uint8_t *)bytes.data + bytes.size;
    for (const uint8_t *at = bytes.data; at < end; at++) {
        if (*at > ';' && *at < 0x7f) {
            continue;
        }
        bool is_break = *at == '\n' || (*at == '\r' && at + 1 < end && at[1] == '\n');
        bool is_control = *at < ' ' || *at == 0x7f || (*at == 0xc2 && at[1] < 0xa0);
        if ((is_control && !is_break && *at != '\t') ||
            ((is_break || *at == ';') && separator == ',' &&
             starts_formula_if_split(at + 1, end))) {
            return BASE64;
        }
        if (is_control || *at == '"' || *at == ',' || *at == ';') {
            chosen = QUOTED;
        }
    }
    return chosen;
}

static void write_quoted(buffer *text, tags_bytes bytes, bool with_apostrophe)
{
    size_t most = 2 * bytes.size + 2;
    if (!buffer_reserve(text, most + 1)) {
        return;
    }
    char *start = text->data + text->size;
    size_t shift = with_apostrophe ? 1 : 0;
    text->size += shift + csv_write(start + shift, most, bytes.data, bytes.size);
    if (with_apostrophe) { /* it belongs inside the opening quote */
        start[0] = '"';
        start[1] = TEXT_PREFIX[0];
    }
}

/* Returns whether the cell is escaped. */
static bool write_cell(buffer *text, tags_bytes bytes, char separator, bool is_misleading)
{
    spelling chosen = choose_spelling(bytes, separator);
    if (chosen == BASE64) {
        buffer_append_string(text, BASE64_PREFIX);
        base64_encode(text, bytes);
        return true;
    }
    bool with_apostrophe = is_misleading || needs_apostrophe(bytes);
    if (chosen == QUOTED) {
        write_quoted(text, bytes, with_apostrophe);
    } else {
        buffer_append_string(text, with_apostrophe ? TEXT_PREFIX : "");
        buffer_append(text, bytes.data, bytes.size);
    }
    return with_apostrophe;
}

void cell_write_header(buffer *text, char separator)
{
    for (size_t i = 0; i < COLUMN_COUNT; i++) {
        buffer_append(text, &separator, i > 0 ? 1 : 0);
        buffer_append_string(text, column_names[i]);
    }
}

void cell_write_pair(buffer *text, const tagkv_pair *pair, char separator)
{
    const tags_bytes cells[] = {pair->key, pair->value};
    size_t mark = 0;
    for (size_t i = 0; i < MARK_COLUMN; i++) {
        tags_bytes bytes = text_or_empty(cells[i]);
        bool is_blank_key = i == 0 && text_trim(bytes).size == 0; /* would read as a missing one */
        mark |= write_cell(text, bytes, separator, is_blank_key) ? (size_t)1 << i : 0;
        buffer_append(text, &separator, 1);
    }
    buffer_append_string(text, marks[mark]);
}

void cell_write_text(buffer *text, tags_bytes bytes, char separator)
{
    if (bytes.size > 0) {
        tags_bytes rest = bytes;
        write_cell(text, bytes, separator,
                   text_take(&rest, TEXT_PREFIX) || text_take(&rest, BASE64_PREFIX));
    }
}

/* ---- Reading ---- */

bool unescaper_open(unescaper *cells, const input *in, const row *header)
{
    cells->is_ours = header_has(header, column_names[MARK_COLUMN]);
    for (size_t i = 0; cells->is_ours && i < COLUMN_COUNT; i++) {
        if (!header_find(in, header, column_names[i], &cells->columns[i])) {
            return false;
        }
    }
    return true;
}

bool cell_unescape(tags_bytes *cell, buffer *decoded)
{
    if (text_take(cell, TEXT_PREFIX)) {
        return true;
    }
    decoded->size = 0;
    tags_bytes digits = *cell;
    if (!text_take(&digits, BASE64_PREFIX) || !base64_decode(decoded, digits)) {
        return false;
    }
    *cell = buffer_bytes(decoded);
    return true;
}

bool unescaper_take_row(unescaper *cells, const input *in, const row *written)
{
    if (!cells->is_ours) {
        return true;
    }
    tags_bytes mark_text = text_trim(row_cell(written, cells->columns[MARK_COLUMN]));
    size_t mark = 0;
    while (mark < MARK_COUNT && !text_is(mark_text, marks[mark])) {
        mark++;
    }
    if (mark == MARK_COUNT) {
        return input_report(in, written->line_number,
                            "%s must be empty, key, value or both, not '%s'",
                            column_names[MARK_COLUMN], excerpt_of(mark_text).text);
    }
    for (size_t i = 0; i < MARK_COLUMN; i++) {
        cells->pair[i] = row_cell(written, cells->columns[i]);
        if ((mark >> i & 1) != 0 && !cell_unescape(&cells->pair[i], &cells->decoded[i])) {
            return input_report(in, written->line_number,
                                "the %s is marked in %s, but is neither 'TEXT nor base64:DIGITS",
                                column_names[i], column_names[MARK_COLUMN]);
        }
    }
    return true;
}

tags_bytes unescaper_cell(const unescaper *cells, const row *written, size_t column)
{
    for (size_t i = 0; cells->is_ours && i < MARK_COLUMN; i++) {
        if (column == cells->columns[i]) {
            return cells->pair[i];
        }
    }
    return row_cell(written, column);
}

void unescaper_close(unescaper *cells)
{
    buffer_free(&cells->decoded[0]);
    buffer_free(&cells->decoded[1]);
}
