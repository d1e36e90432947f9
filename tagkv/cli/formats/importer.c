#include "importer.h"

#include <tags/tagkv.h>

#include "cli/escape.h"
#include "cli/report.h"
#include "text.h"

bool importer_add(importer *from, uint64_t line_number, attribute which, tags_bytes text)
{
    const char *fault = draft_add(&from->metadata, which, text);
    const char *given = from->attribute_names[which];
    return fault == NULL || input_report(&from->in, line_number, "in '%s', '%s' %s",
                                         given != NULL ? given : attribute_names[which],
                                         excerpt_of(text).text, fault);
}

bool importer_add_cell(importer *from, uint64_t line_number, attribute which, tags_bytes cell)
{
    from->metadata.named |= ATTRIBUTE_BIT(which);
    bool ok = true;
    while (ok && cell.size > 0) {
        tags_bytes item =
            text_trim(text_take_until(&cell, attribute_is_list(which) ? ",;|\r\n" : ""));
        ok = item.size == 0 || importer_add(from, line_number, which, item);
    }
    return ok;
}

bool importer_advise_on_missing(const importer *from, attribute which)
{
    return which == ATTRIBUTE_SUBJECT && from->attribute_names[which] != NULL &&
           report("to give every row the same subject, use --set subject=ID");
}

bool importer_put_subject(importer *from, uint64_t line_number)
{
    draft *metadata = &from->metadata;
    if (metadata->filled !=
        (ATTRIBUTE_BIT(ATTRIBUTE_SUBJECT) | ATTRIBUTE_BIT(ATTRIBUTE_STANDING))) {
        return input_report(&from->in, line_number, "%s go with a subject and nothing else",
                            attribute_names[ATTRIBUTE_STANDING]);
    }
    tagkv_term terms[TAGKV_MAX_TERMS];
    tagkv_metadata read = draft_metadata(metadata, terms);
    bool ok = true;
    for (size_t i = 0; ok && i < read.add_count; i++) {
        ok = from->sink.object(from->sink.context, read.subject, terms[i].text);
    }
    draft_reset(metadata);
    return ok;
}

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
    draft *metadata = &from->metadata;
    if ((metadata->named & ATTRIBUTE_BIT(ATTRIBUTE_STANDING)) != 0) {
        return input_report(&from->in, line_number, "%s go with a subject, and not with a key",
                            attribute_names[ATTRIBUTE_STANDING]);
    }
    /* No export or erasure of a subject would ever find such a record. */
    if (from->needs_subject && (metadata->filled & ATTRIBUTE_BIT(ATTRIBUTE_SUBJECT)) == 0) {
        return input_report(&from->in, line_number,
                            "the subject, in '%s', is empty; fill it in, or give --clear subject "
                            "to load such rows without one",
                            from->attribute_names[ATTRIBUTE_SUBJECT]);
    }
    bool ok = from->sink.put(from->sink.context, key, value);
    draft_reset(metadata);
    return ok;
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
