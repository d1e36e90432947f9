/*
 * The text of LMDB's mdb_dump and mdb_load. It has a section for each database:
 *
 *     VERSION=3
 *     format=bytevalue
 *     type=btree
 *     HEADER=END
 *      6b6579
 *      76616c7565
 *     DATA=END
 */
#include <inttypes.h>
#include <stdio.h>

#include "cli/escape.h"
#include "cli/report.h"
#include "format.h"
#include "hex.h"
#include "text.h"

enum {
    LMDB_MAX_KEY_SIZE = 511,
    LMDB_MAX_DEPTH = 32,
    /*
     * mdb_load fails when the map is full, and a map costs only addresses. So there is room for
     * pages that are mostly empty, and for the copies that each commit makes.
     */
    MAP_BYTES_PER_PAIR = 16,
    MAP_FACTOR = 8,
    MAP_UNIT = 64 << 20
};

typedef struct section {
    bool is_printable;   /* from mdb_dump -p */
    bool has_duplicates; /* it may have several values for a key, one after another */
} section;

typedef struct mdb_reader {
    importer *from;
    section section;
    buffer database;
    buffer key;
    buffer previous_key;
    buffer value;
    bool has_noted; /* that named databases are missing */
} mdb_reader;

static bool refuse(const mdb_reader *reader, const char *cause)
{
    return input_report(&reader->from->in, reader->from->in.line_number, "%s", cause);
}

/* Inside a section, where the input must not end. */
static bool next_line(mdb_reader *reader, tags_bytes *line)
{
    input_result next = importer_next_line(reader->from, line);
    if (next == INPUT_END) {
        const input *in = &reader->from->in;
        return input_report(in, in->line_number + 1,
                            "cut short: a whole dump ends with the line 'DATA=END'");
    }
    return next == INPUT_LINE;
}

/* ---- Headers ---- */

static bool take_setting(mdb_reader *reader, tags_bytes line)
{
    const input *in = &reader->from->in;
    tags_bytes value = line;
    bool is_known = true;
    if (text_take(&value, "VERSION=")) {
        is_known = text_is(value, "3");
    } else if (text_take(&value, "type=")) {
        is_known = text_is(value, "btree");
    } else if (text_take(&value, "format=")) {
        reader->section.is_printable = text_is(value, "print");
        is_known = reader->section.is_printable || text_is(value, "bytevalue");
    } else if (text_take(&value, "dupsort=") || text_take(&value, "duplicates=")) {
        reader->section.has_duplicates = true;
    } else if (text_take(&value, "database=")) {
        reader->database.size = 0;
        return buffer_append(&reader->database, value.data, value.size);
    } else if (!importer_check_encoding(in, line, "give the plain text that mdb_dump prints")) {
        return false;
    } else if (line.size > 0 && memchr(line.data, '=', line.size) == NULL) {
        return refuse(reader, "expected NAME=VALUE or HEADER=END, as mdb_dump prints");
    } else if (text_is(line, "DATA=END")) {
        return refuse(reader, "DATA=END comes before HEADER=END");
    }
    return is_known ||
           input_report(in, in->line_number, "'%s' is not supported", excerpt_of(line).text);
}

static bool read_header(mdb_reader *reader, tags_bytes line)
{
    reader->section = (section){0};
    reader->database.size = 0;
    while (!text_is(text_trim(line), "HEADER=END")) {
        if (!take_setting(reader, text_trim(line)) || !next_line(reader, &line)) {
            return false;
        }
    }
    const pair_sink *sink = &reader->from->sink;
    return sink->enter(sink->context, buffer_bytes(&reader->database));
}

/* ---- Data ---- */

/*
 * Every mdb_dump -p writes an unprintable byte as \XX. Some double a backslash, and others, such
 * as 0.9.24, leave it as it is, so that C:\data reads as if it held the byte 0xda. Nothing in a
 * dump tells which, so every backslash is refused.
 */
static bool decode_printable(buffer *bytes, tags_bytes text)
{
    return memchr(text.data, '\\', text.size) == NULL && buffer_append(bytes, text.data, text.size);
}

static bool decode_item(mdb_reader *reader, tags_bytes line, buffer *bytes)
{
    bytes->size = 0;
    if (!text_take(&line, " ")) {
        return refuse(reader, bytes == &reader->key
                                  ? "expected a space and a key, or DATA=END"
                                  : "expected a space and the value of the key above");
    }
    if (reader->section.is_printable ? decode_printable(bytes, line)
                                     : hex_decode(bytes, text_trim(line))) {
        return true;
    }
    return !bytes->failed &&
           refuse(reader, reader->section.is_printable
                              ? "holds a backslash, which versions of 'mdb_dump -p' write in "
                                "different ways; dump again without -p"
                              : "expected pairs of hexadecimal digits");
}

static bool check_key(mdb_reader *reader, bool is_first)
{
    const input *in = &reader->from->in;
    tags_bytes key = buffer_bytes(&reader->key);
    if (key.size == 0) {
        return refuse(reader, "expected a key, which LMDB never leaves empty");
    }
    if (!reader->section.has_duplicates) {
        return true;
    }
    if (!is_first && text_equals(key, buffer_bytes(&reader->previous_key))) {
        return input_report(in, in->line_number,
                            "the key '%s' has several values (dupsort), and tagkv keeps one; merge "
                            "them, or make them part of the key",
                            excerpt_of(key).text);
    }
    reader->previous_key.size = 0;
    return buffer_append(&reader->previous_key, key.data, key.size);
}

/* An editor may have stripped the space of an empty value, and skipping that line would shift all.
 */
static bool read_value(mdb_reader *reader)
{
    const input *in = &reader->from->in;
    uint64_t expected = in->line_number + 1;
    tags_bytes line;
    if (!next_line(reader, &line)) {
        return false;
    }
    if (in->line_number != expected) {
        return input_report(in, expected, "empty; even an empty value is written as one space");
    }
    return decode_item(reader, line, &reader->value);
}

/* LMDB keeps each named database as a pair of the unnamed one, with such a value. */
static bool describes_database(tags_bytes value)
{
    struct {
        uint32_t padding;
        uint16_t flags, depth;
        uint64_t branch_pages, leaf_pages, overflow_pages, entries, root;
    } tree;
    if (value.size != sizeof tree) {
        return false;
    }
    memcpy(&tree, value.data, sizeof tree);
    return tree.depth >= 1 && tree.depth <= LMDB_MAX_DEPTH && tree.leaf_pages >= 1 &&
           (tree.depth == 1) == (tree.branch_pages == 0) && tree.leaf_pages <= tree.entries &&
           tree.entries <= UINT64_C(1) << 48 && tree.root <= UINT64_C(1) << 48;
}

/* Only a note, since a user's own value could look the same. */
static void note_missing_database(mdb_reader *reader)
{
    if (!reader->has_noted && reader->database.size == 0 &&
        describes_database(buffer_bytes(&reader->value))) {
        reader->has_noted = true;
        input_report(&reader->from->in, reader->from->in.line_number,
                     "note: '%s' looks like a named database, whose pairs are not in this dump; "
                     "'mdb_dump -a' prints those of all such",
                     excerpt_of(buffer_bytes(&reader->key)).text);
    }
}

static bool read_data(mdb_reader *reader)
{
    tags_bytes line;
    for (bool is_first = true; next_line(reader, &line); is_first = false) {
        tags_bytes rest = line;
        if (text_take(&rest, "DATA=END") && text_trim(rest).size == 0) {
            return true;
        }
        uint64_t line_number = reader->from->in.line_number;
        if (!decode_item(reader, line, &reader->key) || !check_key(reader, is_first) ||
            !read_value(reader) ||
            !importer_put(reader->from, line_number, buffer_bytes(&reader->key),
                          buffer_bytes(&reader->value))) {
            return false;
        }
        note_missing_database(reader);
    }
    return false;
}

static bool read_sections(mdb_reader *reader)
{
    tags_bytes line;
    input_result next = importer_next_line(reader->from, &line);
    if (next == INPUT_END) {
        return report("%s: is empty; if 'mdb_dump -a' found no named database, leave out -a",
                      reader->from->in.name);
    }
    while (next == INPUT_LINE &&
           (text_trim(line).size == 0 || (read_header(reader, line) && read_data(reader)))) {
        next = importer_next_line(reader->from, &line);
    }
    return next == INPUT_END;
}

static bool read_mdb(importer *from)
{
    from->in.longest_line = HEX_LONGEST_LINE;
    mdb_reader reader = {.from = from};
    bool ok = read_sections(&reader);
    buffer_free(&reader.database);
    buffer_free(&reader.key);
    buffer_free(&reader.previous_key);
    buffer_free(&reader.value);
    return ok;
}

/* ---- Writing. mdb_load takes keys in any order. ---- */

static bool survey_pair(exporter *to, const tagkv_pair *pair)
{
    if (pair->key.size == 0 || pair->key.size > LMDB_MAX_KEY_SIZE) {
        return report("the key '%s' has %zu bytes, and LMDB takes 1 to %d; delete it, or choose "
                      "another format",
                      excerpt_of(pair->key).text, pair->key.size, LMDB_MAX_KEY_SIZE);
    }
    to->surveyed_size += pair->key.size + pair->value.size + MAP_BYTES_PER_PAIR;
    return true;
}

static void write_header(exporter *to)
{
    char header[128];
    snprintf(header, sizeof header,
             "VERSION=3\nformat=bytevalue\ntype=btree\nmapsize=%" PRIu64 "\nHEADER=END\n",
             (to->surveyed_size * MAP_FACTOR / MAP_UNIT + 2) * MAP_UNIT);
    buffer_append_string(&to->out.pending, header);
}

static void write_pair(exporter *to, const tagkv_pair *pair)
{
    buffer *text = &to->out.pending;
    buffer_append_string(text, " ");
    hex_encode(text, pair->key, true);
    buffer_append_string(text, "\n ");
    hex_encode(text, pair->value, true);
    buffer_append_string(text, "\n");
}

static void write_trailer(exporter *to)
{
    buffer_append_string(&to->out.pending, "DATA=END\n");
}

const text_format mdb_format = {.name = "mdb",
                                .read = read_mdb,
                                .survey = survey_pair,
                                .begin = write_header,
                                .write = write_pair,
                                .end = write_trailer};
