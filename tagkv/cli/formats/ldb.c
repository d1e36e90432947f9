/*
 * The text of RocksDB's `ldb dump --hex` and `ldb load --hex`:
 *
 *     0x6B6579 ==> 0x76616C7565
 *     Keys in range: 1
 */
#include <inttypes.h>
#include <stdio.h>

#include "cli/escape.h"
#include "format.h"
#include "hex.h"
#include "text.h"

#define ARROW " ==> 0x"
#define TRAILER "Keys in range: "

typedef struct ldb_reader {
    importer *from;
    buffer key;
    buffer value;
    uint64_t pairs; /* since the latest trailer, because dumps get concatenated */
    bool has_trailer;
} ldb_reader;

typedef struct trailer {
    char text[sizeof TRAILER "18446744073709551615"];
} trailer;

static trailer trailer_for(uint64_t pairs)
{
    trailer line;
    snprintf(line.text, sizeof line.text, TRAILER "%" PRIu64, pairs);
    return line;
}

static bool decode_pair(ldb_reader *reader, tags_bytes line)
{
    const char *arrow = text_take(&line, "0x") ? memchr(line.data, ' ', line.size) : NULL;
    if (arrow == NULL) {
        return false;
    }
    tags_bytes key = {line.data, (size_t)(arrow - (const char *)line.data)};
    tags_bytes value = {arrow, line.size - key.size};
    reader->key.size = reader->value.size = 0;
    return text_take(&value, ARROW) && hex_decode(&reader->key, key) &&
           hex_decode(&reader->value, value);
}

static bool take_line(ldb_reader *reader, tags_bytes line)
{
    const input *in = &reader->from->in;
    if (decode_pair(reader, line)) {
        reader->pairs++;
        return importer_put(reader->from, in->line_number, buffer_bytes(&reader->key),
                            buffer_bytes(&reader->value));
    }
    if (text_is(line, trailer_for(reader->pairs).text)) {
        reader->pairs = 0;
        reader->has_trailer = true;
        return true;
    }
    if (text_take(&line, TRAILER)) {
        return input_report(in, in->line_number, "counts %s keys, but %" PRIu64 " came before it",
                            excerpt_of(line).text, reader->pairs);
    }
    return !reader->key.failed && !reader->value.failed &&
           importer_check_encoding(in, line,
                                   "give the plain text of 'ldb dump --hex', or a LevelDB's whole "
                                   "directory") &&
           input_report(in, in->line_number,
                        "expected 0xKEY ==> 0xVALUE in hexadecimal, as 'ldb dump --hex' prints");
}

static bool read_lines(ldb_reader *reader)
{
    tags_bytes line;
    input_result next;
    while ((next = importer_next_line(reader->from, &line)) == INPUT_LINE) {
        line = text_trim(line);
        if (line.size > 0 && !take_line(reader, line)) {
            return false;
        }
    }
    const input *in = &reader->from->in;
    if (next == INPUT_END && (reader->pairs > 0 || !reader->has_trailer)) {
        return input_report(in, in->line_number + 1,
                            "cut short: a whole dump would end with the line '%s'",
                            trailer_for(reader->pairs).text);
    }
    return next == INPUT_END;
}

static bool read_ldb(importer *from)
{
    from->in.longest_line = HEX_LONGEST_LINE;
    ldb_reader reader = {.from = from};
    bool ok = read_lines(&reader);
    buffer_free(&reader.key);
    buffer_free(&reader.value);
    return ok;
}

static void write_pair(exporter *to, const tagkv_pair *pair)
{
    buffer *text = &to->out.pending;
    buffer_append_string(text, "0x");
    hex_encode(text, pair->key, false);
    buffer_append_string(text, ARROW);
    hex_encode(text, pair->value, false);
    buffer_append_string(text, "\n");
}

static void write_trailer(exporter *to)
{
    buffer_append_string(&to->out.pending, trailer_for(to->pairs).text);
    buffer_append_string(&to->out.pending, "\n");
}

const text_format ldb_format = {
    .name = "ldb", .read = read_ldb, .write = write_pair, .end = write_trailer};
