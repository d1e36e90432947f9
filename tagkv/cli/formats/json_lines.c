#include "json_lines.h"

#include <stdlib.h>

#include "cli/report.h"
#include "text.h"

typedef enum surrogate {
    NOT_SURROGATE,
    HIGH_SURROGATE,
    LOW_SURROGATE
} surrogate;

enum {
    UNICODE_ESCAPE_SIZE = 6
};

static surrogate surrogate_at(const char *text, const char *end)
{
    if (end - text < UNICODE_ESCAPE_SIZE || text[0] != '\\' || text[1] != 'u') {
        return NOT_SURROGATE;
    }
    const char high_byte[] = {text[2], text[3], '\0'};
    long code = strtol(high_byte, NULL, 16);
    if (code < 0xd8 || code > 0xdf) {
        return NOT_SURROGATE;
    }
    return code < 0xdc ? HIGH_SURROGATE : LOW_SURROGATE;
}

bool json_lines_check_surrogates(const json_lines *lines, size_t start)
{
    const char *text = (const char *)lines->line.data + start;
    const char *end = (const char *)lines->line.data + json_lines_offset(lines);
    while ((text = memchr(text, '\\', (size_t)(end - text))) != NULL && end - text >= 2) {
        surrogate first = surrogate_at(text, end);
        if (first == NOT_SURROGATE) {
            text += 2;
        } else if (first == HIGH_SURROGATE &&
                   surrogate_at(text + UNICODE_ESCAPE_SIZE, end) == LOW_SURROGATE) {
            text += 2 * UNICODE_ESCAPE_SIZE;
        } else {
            return JSON_LINES_REFUSE(lines, "%.6s is a lone surrogate, which UTF-8 cannot hold",
                                     text);
        }
    }
    return true;
}

static bool refuse_syntax(const json_lines *lines)
{
    unsigned char *error = yajl_get_error(lines->parser, false, NULL, 0);
    const char *text = error != NULL ? (const char *)error : "";
    bool is_first = lines->from->in.line_number == 1;
    JSON_LINES_REFUSE(lines, "not JSON: %.*s%s", (int)strcspn(text, "\n"), text,
                      is_first ? " (for another format, give --format)" : "");
    yajl_free_error(lines->parser, error);
    return false;
}

static bool parse_object(json_lines *lines)
{
    lines->object_end = 0;
    yajl_status status = yajl_parse(lines->parser, lines->line.data, lines->line.size);
    if (lines->object_end == lines->line.size) {
        return true;
    }
    if (lines->object_end != 0) {
        return JSON_LINES_REFUSE(lines, "text follows the object; put one object on each line");
    }
    if (status == yajl_status_error) {
        return refuse_syntax(lines);
    }
    return status != yajl_status_client_canceled &&
           JSON_LINES_REFUSE(lines,
                             "incomplete; expected an object on one line, as 'jq -c' prints");
}

static bool read_lines(json_lines *lines, bool (*take)(void *context), void *context)
{
    tags_bytes line;
    input_result next;
    while ((next = importer_next_line(lines->from, &line)) == INPUT_LINE) {
        if (!importer_check_encoding(&lines->from->in, line,
                                     "convert the file to UTF-8, for example with iconv")) {
            return false;
        }
        lines->line = text_trim(line);
        if (lines->line.size > 0 && !(parse_object(lines) && take(context))) {
            return false;
        }
    }
    return next == INPUT_END;
}

bool json_lines_read(json_lines *lines, const yajl_callbacks *callbacks,
                     bool (*take)(void *context), void *context)
{
    lines->parser = yajl_alloc(callbacks, NULL, context);
    if (lines->parser == NULL) {
        return report("out of memory");
    }
    yajl_config(lines->parser, yajl_allow_multiple_values, 1);
    /* Our own check is stricter: yajl accepts overlong forms and encoded surrogates. */
    yajl_config(lines->parser, yajl_dont_validate_strings, 1);
    bool ok = read_lines(lines, take, context);
    yajl_free(lines->parser);
    return ok;
}
