#include "columns.h"

#include "cell.h"
#include "header.h"
#include "text.h"

/* No text holds a line break, so in our own cells those part the items of a list. */
#define OUR_SEPARATOR "\n"

/* ---- Reading ---- */

bool columns_open(metadata_columns *found, const importer *from, const row *header, bool is_ours)
{
    for (attribute which = 0; which < ATTRIBUTE_COUNT; which++) {
        const char *name = from->attribute_names[which];
        if (name != NULL) {
            found->named |= ATTRIBUTE_BIT(which);
        } else if (is_ours && header_has(header, attribute_names[which])) {
            name = attribute_names[which];
            found->ours |= ATTRIBUTE_BIT(which);
        }
        if (name != NULL && !header_find(&from->in, header, name, &found->columns[which])) {
            return importer_advise_on_missing(from, which);
        }
    }
    return true;
}

static bool take_our_cell(metadata_columns *found, importer *from, const row *cells,
                          attribute which)
{
    tags_bytes cell = row_cell(cells, found->columns[which]);
    cell_unescape(&cell, &found->decoded);
    bool ok = !found->decoded.failed;
    while (ok && cell.size > 0) {
        tags_bytes item = text_take_until(&cell, "\r" OUR_SEPARATOR);
        ok = item.size == 0 || importer_add(from, cells->line_number, which, item);
    }
    return ok;
}

bool columns_take_row(metadata_columns *found, importer *from, const row *cells)
{
    bool ok = true;
    for (attribute which = 0; ok && (found->named | found->ours) >> which != 0; which++) {
        if ((found->ours & ATTRIBUTE_BIT(which)) != 0) {
            ok = take_our_cell(found, from, cells, which);
        } else if ((found->named & ATTRIBUTE_BIT(which)) != 0) {
            ok = importer_add_cell(from, cells->line_number, which,
                                   row_cell(cells, found->columns[which]));
        }
    }
    return ok;
}

bool columns_have_standing(const metadata_columns *found, const row *cells)
{
    return (found->ours & ATTRIBUTE_BIT(ATTRIBUTE_STANDING)) != 0 &&
           row_cell(cells, found->columns[ATTRIBUTE_STANDING]).size > 0;
}

void columns_close(metadata_columns *found)
{
    buffer_free(&found->decoded);
}

/* ---- Writing ---- */

/* Writes what has been put in `scratch`, and empties that. */
static void write_scratch(exporter *to)
{
    buffer *text = &to->out.pending;
    buffer_append(text, &to->separator, 1);
    cell_write_text(text, buffer_bytes(&to->scratch), to->separator);
    text->failed = text->failed || to->scratch.failed;
    to->scratch.size = 0;
}

void columns_write_header(exporter *to)
{
    for (attribute which = 0; which < ATTRIBUTE_COUNT; which++) {
        buffer_append_string(&to->scratch, attribute_names[which]);
        write_scratch(to);
    }
}

void columns_write_record(exporter *to, const tagkv_record *record)
{
    for (attribute which = 0; which < ATTRIBUTE_COUNT; which++) {
        if (record_has_metadata(record)) {
            attribute_append(&to->scratch, record, which, OUR_SEPARATOR);
        }
        write_scratch(to);
    }
}

void columns_write_subject(exporter *to, const char *subject, tags_bytes objections)
{
    for (attribute which = 0; which < ATTRIBUTE_COUNT; which++) {
        if (which == ATTRIBUTE_SUBJECT) {
            buffer_append_string(&to->scratch, subject);
        } else if (which == ATTRIBUTE_STANDING) {
            terms_join(&to->scratch, objections, TAGKV_OBJECTION, OUR_SEPARATOR);
        }
        write_scratch(to);
    }
}
