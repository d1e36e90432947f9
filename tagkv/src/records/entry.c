#include "entry.h"

#include "../text.h"
#include "timeline.h"

tags_status entry_decode(tags_id subject, const tags_edge *edge, struct entry *entry)
{
    struct stored_record head;
    if (edge->bytes.size < sizeof head || edge->veiled) {
        return malformed("a record");
    }
    memcpy(&head, edge->bytes.data, sizeof head);
    const char *name = (const char *)edge->bytes.data + sizeof head;
    size_t inside = head.value_size > MOST_INLINE_VALUE ? 0 : head.value_size;
    size_t name_size = head.subject_size + (size_t)(head.subject_size > 0);
    if (edge->bytes.size != sizeof head + name_size + head.terms_size + inside ||
        head.grain > COARSEST_GRAIN || head.terms_size > MOST_TERMS_BYTES ||
        (name_size > 0 && !text_is_closed(name, name_size))) {
        return malformed("a record");
    }
    const char *terms = name + name_size;
    entry->grain = head.grain;
    entry->state = ENTRY_RECORD;
    entry->holder = subject;
    entry->record = (tagkv_record){
        .key = edge->label.name,
        .value = {inside == head.value_size ? terms + head.terms_size : NULL, head.value_size},
        .subject = head.subject_size > 0 ? name : NULL,
        .expires_ms = head.expires_ms,
        .terms = {terms, head.terms_size}};
    return TAGS_OK;
}

static char *append(char *room, const void *bytes, size_t size)
{
    return size == 0 ? room : mempcpy(room, bytes, size);
}

tags_bytes entry_encode(const struct entry *entry, void *room)
{
    const tagkv_record *record = &entry->record;
    struct stored_record head = {
        .expires_ms = record->expires_ms,
        .value_size = (uint32_t)record->value.size,
        .subject_size = (uint8_t)(record->subject == NULL ? 0 : strlen(record->subject)),
        .grain = (uint8_t)entry->grain,
        .terms_size = (uint16_t)record->terms.size};
    char *end = append(room, &head, sizeof head);
    end = append(end, record->subject, head.subject_size + (size_t)(head.subject_size > 0));
    end = append(end, record->terms.data, head.terms_size);
    end = append(end, record->value.data, is_apart(entry) ? 0 : head.value_size);
    return (tags_bytes){room, (size_t)(end - (char *)room)};
}

/* Starts an entry, which for a reference is shut until its record is found. */
static tags_status take_first_hop(const struct annex *annex, const tags_edge *edge,
                                  struct entry *entry)
{
    entry->record = (tagkv_record){.key = edge->label.name, .expires_ms = TAGKV_NEVER};
    if (!edge->found || !edge->veiled) {
        entry->state = edge->found ? ENTRY_PLAIN : ENTRY_ABSENT;
        entry->holder = edge->dest;
        entry->record.value = edge->bytes;
        return TAGS_OK;
    }
    tags_bytes reference;
    uint64_t subject = 0;
    TRY(leaf_bytes(annex->group, edge, &reference));
    if (reference.size != sizeof subject) {
        return malformed("a reference to a record");
    }
    memcpy(&subject, reference.data, sizeof subject);
    entry->state = ENTRY_SHUT;
    entry->holder = tags_unpack_snode(subject);
    entry->veil = tags_veil_of(annex->group, edge->label);
    return TAGS_OK;
}

tags_status entries_resolve(const struct annex *annex, const tags_edge *edges,
                            struct entry *entries, size_t count)
{
    tags_id subjects[ENTRY_WINDOW];
    tags_edge records[ENTRY_WINDOW];
    struct entry *waiting[ENTRY_WINDOW];
    size_t hops = 0;
    for (size_t i = 0; i < count; i++) {
        TRY(take_first_hop(annex, &edges[i], &entries[i]));
        if (entries[i].state == ENTRY_SHUT) {
            subjects[hops] = entries[i].holder;
            records[hops].label = edges[i].label;
            waiting[hops++] = &entries[i];
        }
    }
    tags_status status =
        hops == 0 ? TAGS_OK : tags_follow_each(annex->group, subjects, records, hops);
    TRY(status == TAGS_BAD_ID ? malformed("a reference to a record") : status);
    for (size_t i = 0; i < hops; i++) {
        if (records[i].found) {
            TRY(leaf_bytes(annex->group, &records[i], &records[i].bytes));
            TRY(entry_decode(subjects[i], &records[i], waiting[i]));
        }
    }
    return TAGS_OK;
}

tags_status entries_look_up(const struct annex *annex, tags_edge *edges, struct entry *entries,
                            size_t count)
{
    tags_id sources[ENTRY_WINDOW];
    for (size_t i = 0; i < ENTRY_WINDOW && (i == 0 || i < count); i++) {
        sources[i] = annex->keys;
    }
    TRY(tags_follow_each(annex->group, sources, edges, count));
    return entries_resolve(annex, edges, entries, count);
}

tags_status entry_load(const struct annex *annex, struct entry *entry, bool whole)
{
    tags_bytes *value = &entry->record.value;
    if (value->data != NULL || (entry->state == ENTRY_RECORD && !whole)) {
        return TAGS_OK;
    }
    if (entry->state == ENTRY_PLAIN && whole) {
        return tags_read(annex->group, entry->holder, VALUE_MAGIC, value);
    }
    if (entry->state == ENTRY_PLAIN) {
        tags_info info;
        TRY(tags_get_info(annex->group, entry->holder, &info));
        value->size = info.size;
        return TAGS_OK;
    }
    tags_id bulk;
    tags_bytes found = {0};
    TRY(heading_open(annex, entry->holder, annex_label(annex, SUBJECT_BULK), false, &bulk));
    if (is_id(bulk)) {
        TRY(leaf_get(annex->group, bulk, tags_veiled(annex->type, &entry->veil), &found));
    }
    if (found.size != value->size) {
        return malformed("a record's value");
    }
    *value = found;
    return TAGS_OK;
}
