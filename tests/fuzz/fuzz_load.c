/*
 * Feeds the readers of `tagkv load`. A refusal must have a message, and JSON that is accepted must
 * read the same to another parser. The input is also taken as a pair, which every format must
 * write so that it loads back unchanged.
 */
#include "fuzz.h"

#include "cli/report.h"
#include "formats/format.h"
#include "formats/text.h"

#include <yajl/yajl_tree.h>

typedef struct reading {
    const text_format *format;
    const char *key_name;
    const char *value_name;
} reading;

/* The first byte picks one, starting from 'A'. */
static const reading readings[] = {
    {&jsonl_format, NULL, NULL}, {&jsonl_format, "id", NULL}, {&jsonl_format, "id", "v"},
    {&csv_format, NULL, NULL},   {&csv_format, "id", NULL},   {&tsv_format, "id", "v"},
    {&mdb_format, NULL, NULL},   {&ldb_format, NULL, NULL},
};

typedef struct trial {
    importer from;
    const reading *how;
    const tagkv_pair *expected; /* or NULL */
    size_t pairs;
} trial;

static size_t messages;

/* These stand in for the command line's own, to count messages and keep them off the screen. */
const char *program_name = "fuzz";

bool report(const char *format, ...)
{
    (void)format;
    messages++;
    return false;
}

static yajl_val parse_again(tags_bytes text)
{
    char *copy = strndup(text.data, text.size);
    REQUIRE(copy != NULL && strchr(copy, '{') != NULL);
    strrchr(copy, '}')[1] = '\0';
    yajl_val object = yajl_tree_parse(strchr(copy, '{'), NULL, 0);
    free(copy);
    REQUIRE(YAJL_IS_OBJECT(object));
    return object;
}

static void check_field(yajl_val object, const char *name, tags_bytes bytes)
{
    yajl_val field = yajl_tree_get(object, (const char *[]){name, NULL}, yajl_t_string);
    if (field != NULL) { /* the tree keeps a string only up to a NUL */
        REQUIRE(
            text_is((tags_bytes){bytes.data, strnlen(bytes.data, bytes.size)}, field->u.string));
    }
}

static tags_bytes latest_line(const input *in)
{
    const char *newline = memrchr(in->held.data, '\n', in->consumed - 1);
    size_t start = newline != NULL ? (size_t)(newline - in->held.data) + 1 : 0;
    return buffer_part(&in->held, (span){start, in->consumed - start});
}

static bool on_pair(void *context, tags_bytes key, tags_bytes value)
{
    trial *run = context;
    const reading *how = run->how;
    REQUIRE(key.size <= TAGKV_MAX_KEY_SIZE);
    run->pairs++;
    if (run->expected != NULL) {
        REQUIRE(text_equals(key, run->expected->key) && text_equals(value, run->expected->value));
    } else if (how->format == &jsonl_format && how->key_name == NULL) {
        yajl_val object = parse_again(latest_line(&run->from.in));
        check_field(object, "key", key);
        check_field(object, "value", value);
        yajl_tree_free(object);
    } else if (how->key_name != NULL && how->value_name == NULL) {
        yajl_tree_free(parse_again(value));
    }
    return true;
}

static bool on_database(void *context, tags_bytes name)
{
    (void)context;
    (void)name;
    return true;
}

static bool on_objection(void *context, const char *subject, const char *purpose)
{
    (void)context;
    REQUIRE(text_fault(text_of(subject)) == NULL && text_fault(text_of(purpose)) == NULL);
    return true;
}

/* Returns how many pairs were read, or SIZE_MAX if the text was refused. */
static size_t read_text(const reading *how, tags_bytes text, const tagkv_pair *expected)
{
    trial run = {.from = {.in = {.name = "input", .longest_line = INT32_MAX, .ended = true},
                          .key_name = how->key_name,
                          .value_name = how->value_name,
                          .sink = {on_pair, on_database, &run, on_objection}},
                 .how = how,
                 .expected = expected};
    REQUIRE(buffer_append(&run.from.in.held, text.data, text.size));
    messages = 0;
    bool ok = how->format->read(&run.from);
    REQUIRE(ok ? run.from.in.consumed == text.size : messages > 0);
    buffer_free(&run.from.in.held);
    draft_free(&run.from.metadata);
    return ok ? run.pairs : SIZE_MAX;
}

static void check_round_trip(const text_format *chosen, const tagkv_pair *pair)
{
    exporter to = {0};
    if (chosen->survey != NULL && !chosen->survey(&to, pair)) {
        return;
    }
    to.json = json_string_open(&to.out.pending, false);
    REQUIRE(to.json != NULL);
    if (chosen->begin != NULL) {
        chosen->begin(&to);
    }
    chosen->write(&to, pair);
    to.pairs++;
    if (chosen->end != NULL) {
        chosen->end(&to);
    }
    REQUIRE(read_text(&(reading){.format = chosen}, buffer_bytes(&to.out.pending), pair) == 1);
    json_string_close(to.json);
    buffer_free(&to.out.pending);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size == 0 || size > TAGKV_MAX_KEY_SIZE) {
        return 0;
    }
    const reading *how = &readings[(uint8_t)(data[0] - 'A') % (sizeof readings / sizeof *readings)];
    tags_bytes text = {data + 1, size - 1};
    read_text(how, text, NULL);

    size_t key_size = text.size / 2;
    check_round_trip(how->format,
                     &(tagkv_pair){.key = {text.data, key_size},
                                   .value = {data + 1 + key_size, text.size - key_size}});
    return 0;
}
