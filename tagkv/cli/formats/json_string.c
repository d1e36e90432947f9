#include "json_string.h"

#include <stdio.h>
#include <unistr.h>

#include "cli/report.h"

static void append(void *context, const char *text, size_t size)
{
    buffer_append(context, text, size);
}

/* JSON allows DEL and the C1 controls unescaped, but a terminal would act on them. */
static void append_for_terminal(void *context, const char *text, size_t size)
{
    size_t at = 0;
    while (at < size) {
        ucs4_t character;
        size_t length = (size_t)u8_mbtouc(&character, (const uint8_t *)text + at, size - at);
        if (character >= 0x7f && character < 0xa0) {
            char code[sizeof "\\u0000"];
            snprintf(code, sizeof code, "\\u%04X", (unsigned)character);
            buffer_append_string(context, code);
        } else {
            buffer_append(context, text + at, length);
        }
        at += length;
    }
}

json_string_writer json_string_open(buffer *text, bool for_terminal)
{
    yajl_gen writer = yajl_gen_alloc(NULL);
    if (writer == NULL) {
        report("out of memory");
        return NULL;
    }
    yajl_gen_config(writer, yajl_gen_print_callback, for_terminal ? append_for_terminal : append,
                    text);
    return writer;
}

void json_string_close(json_string_writer writer)
{
    if (writer != NULL) {
        yajl_gen_free(writer);
    }
}

void json_string_write(json_string_writer writer, tags_bytes string)
{
    yajl_gen_string(writer, string.data, string.size);
    yajl_gen_reset(writer, NULL);
}
