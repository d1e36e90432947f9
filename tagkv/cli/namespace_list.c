/* The store is closed before anything is printed, so that what reads the list may change it. */
#include "namespace_list.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistr.h>

#include "cli/escape.h"
#include "cli/maintenance.h"
#include "cli/report.h"
#include "formats/base64.h"
#include "formats/json_string.h"
#include "formats/text.h"
#include "output.h"
#include "settings.h"
#include "store.h"

/* Appends the namespace with a copy of its name, which the list's owner frees. */
static tags_status collect(void *context, const tagkv_namespace *ns)
{
    tagkv_namespace kept = *ns;
    void *name = malloc(ns->name.size);
    kept.name.data = name;
    if (name == NULL || !buffer_append(context, &kept, sizeof kept)) {
        free(name);
        return tags_fail(TAGS_NO_MEMORY, "out of memory");
    }
    memcpy(name, ns->name.data, ns->name.size);
    return TAGS_OK;
}

static int by_name(const void *a, const void *b)
{
    tags_bytes one = ((const tagkv_namespace *)a)->name;
    tags_bytes other = ((const tagkv_namespace *)b)->name;
    return u8_cmp2(one.data, one.size, other.data, other.size);
}

static void append_json_name(buffer *text, json_string_writer json, tags_bytes name)
{
    if (text_first_error(name) == NULL) {
        buffer_append_string(text, "{\"name\":");
        json_string_write(json, name);
    } else {
        buffer_append_string(text, "{\"name_base64\":\"");
        base64_encode(text, name);
        buffer_append_string(text, "\"");
    }
}

/* Names are escaped in a pipe too, where a tab or a newline would forge a column or a row. */
static void append_row(buffer *text, const tagkv_namespace *ns, json_string_writer writer)
{
    bool json = writer != NULL;
    char cell[TAGKV_MAX_NAMESPACE_NAME * ESCAPE_GROWTH];
    figure figures[FIGURE_COUNT];
    settings_describe(ns, json, figures);
    if (json) {
        append_json_name(text, writer, ns->name);
    } else {
        buffer_append(text, cell, escape(cell, ns->name, false));
    }
    for (size_t i = 0; i < FIGURE_COUNT; i++) {
        snprintf(cell, sizeof cell, json ? ",\"%s\":" : "\t", figures[i].name);
        buffer_append_string(text, cell);
        buffer_append_string(text, figures[i].value);
    }
    buffer_append_string(text, json ? "}\n" : "\n");
}

static bool print(tagkv_namespace *list, size_t count, bool json)
{
    output out = output_open();
    json_string_writer writer = json ? json_string_open(&out.pending, out.is_terminal) : NULL;
    if (json && writer == NULL) {
        return false;
    }
    if (count > 0) {
        qsort(list, count, sizeof *list, by_name);
    }
    if (out.is_terminal && !json) {
        buffer_append_string(&out.pending, "NAME\tKEYS\tBYTES\tMAX-KEYS\tMAX-BYTES\tSECURE\n");
    }
    for (size_t i = 0; i < count; i++) {
        append_row(&out.pending, &list[i], writer);
    }
    if (json) {
        json_string_close(writer);
    }
    return output_close(&out);
}

bool namespace_list(const invocation *call)
{
    buffer collected = {0};
    tagkv *db = store_open(call, STORE_READ);
    bool ok =
        db != NULL && store_close(db, succeeded(tagkv_list_namespaces(db, collect, &collected)));
    tagkv_namespace *list = (void *)collected.data;
    size_t count = collected.size / sizeof *list;
    ok = ok && print(list, count, option_value(call, &json_option) != NULL);
    for (size_t i = 0; i < count; i++) {
        free((void *)list[i].name.data);
    }
    buffer_free(&collected);
    return ok;
}
