#include "importer.h"

#include <tags/tagkv.h>

#include "text.h"

bool importer_put(importer *from, uint64_t line_number, tags_bytes key, tags_bytes value)
{
    if (key.size > TAGKV_MAX_KEY_SIZE) {
        return input_report(&from->in, line_number, "the key has %zu bytes, over the limit of %d",
                            key.size, TAGKV_MAX_KEY_SIZE);
    }
    if (value.size > TAGKV_MAX_VALUE_SIZE) {
        return input_report(&from->in, line_number,
                            "the value has %zu bytes, over the limit of 1 GiB", value.size);
    }
    return from->sink.put(from->sink.context, key, value);
}

bool importer_check_encoding(const input *in, tags_bytes line, const char *advice)
{
    const uint8_t *start = line.data;
    const uint8_t *bad = text_first_error(line);
    if (bad != NULL) {
        return input_report(in, in->line_number, "byte %td (0x%02x) is not UTF-8; %s",
                            bad - start + 1, *bad, advice);
    }
    bad = memchr(start, '\0', line.size);
    if (bad != NULL) {
        return input_report(in, in->line_number, "byte %td is a NUL, so this is not UTF-8 text; %s",
                            bad - start + 1, advice);
    }
    return true;
}

input_result importer_next_line(importer *from, tags_bytes *line)
{
    input_result next;
    while ((next = input_next_line(&from->in, line)) == INPUT_LINE) {
        /* On any line, because files that start with one get concatenated. */
        text_take_byte_order_mark(line);
        while (line->size > 0 && ((const char *)line->data)[line->size - 1] == '\r') {
            line->size--;
        }
        if (line->size > 0) {
            break;
        }
    }
    return next;
}
