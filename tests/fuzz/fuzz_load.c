/* Feeds the reader of `tagkv load`. What it accepts, another parser must read the same way. */
#include "fuzz.h"

#include "cli/input.h"
#include "cli/record.h"

#include <tags/tagkv.h>

#include <sys/mman.h>
#include <unistd.h>
#include <yajl/yajl_tree.h>

static int file;
static char path[32];

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    (void)argc;
    (void)argv;
    file = memfd_create("input", MFD_CLOEXEC);
    REQUIRE(file >= 0);
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    return 0;
}

static void check_field(yajl_val object, const char *name, const buffer *decoded, span place)
{
    REQUIRE(place.offset <= decoded->size && place.size <= decoded->size - place.offset);
    yajl_val field = yajl_tree_get(object, (const char *[]){name, NULL}, yajl_t_string);
    if (field != NULL) { /* it is not in Base64. The tree keeps a string only up to a NUL */
        const char *bytes = place.size == 0 ? "" : decoded->data + place.offset;
        size_t size = strnlen(bytes, place.size);
        REQUIRE(strlen(field->u.string) == size && memcmp(field->u.string, bytes, size) == 0);
    }
}

static void check_pair(tags_bytes line, const buffer *decoded, record pair)
{
    char *text = strndup(line.data, line.size);
    REQUIRE(text != NULL);
    yajl_val object = yajl_tree_parse(strchr(text, '{'), NULL, 0);
    REQUIRE(YAJL_IS_OBJECT(object) && pair.key.size <= TAGKV_MAX_KEY_SIZE);
    check_field(object, "key", decoded, pair.key);
    check_field(object, "value", decoded, pair.value);
    yajl_tree_free(object);
    free(text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    REQUIRE(ftruncate(file, (off_t)size) == 0 && pwrite(file, data, size, 0) == (ssize_t)size);
    input in;
    buffer decoded = {0};
    record_parser *parser = record_parser_create(&decoded);
    REQUIRE(parser != NULL && input_open(&in, path));
    tags_bytes line;
    record_result result = RECORD_BLANK;
    while (result != RECORD_BAD && input_next_line(&in, &line) == INPUT_LINE) {
        record pair;
        result = record_parse(parser, line, &pair);
        if (result == RECORD_PAIR) {
            check_pair(line, &decoded, pair);
        }
    }
    REQUIRE(result == RECORD_BAD ? record_cause(parser)[0] != '\0' : in.bytes_read == size);
    record_parser_destroy(parser);
    buffer_free(&decoded);
    input_close(&in);
    return 0;
}
