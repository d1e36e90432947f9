#include "terms.h"

#include "../database.h"

const char *tagkv_kind_name(tagkv_kind kind)
{
    static const char *const names[] = {
        [TAGKV_PURPOSE] = "purpose",   [TAGKV_OBJECTION] = "objection",
        [TAGKV_ORIGIN] = "origin",     [TAGKV_RECIPIENT] = "recipient",
        [TAGKV_DECISION] = "decision", [TAGKV_REGION] = "region"};
    return (size_t)kind < sizeof names / sizeof *names ? names[kind] : NULL;
}

bool tagkv_next_term(tags_bytes *terms, tagkv_term *term)
{
    const char *bytes = terms->data;
    const char *end = terms->size > 1 ? memchr(bytes + 1, '\0', terms->size - 1) : NULL;
    if (end == NULL || bytes[0] < TAGKV_PURPOSE || bytes[0] > TAGKV_REGION) {
        return false;
    }
    *term = (tagkv_term){(tagkv_kind)bytes[0], bytes + 1};
    *terms = (tags_bytes){end + 1, terms->size - (size_t)(end + 1 - bytes)};
    return true;
}

tags_status terms_check(const tagkv_term *terms, size_t count)
{
    if (count > TAGKV_MAX_TERMS) {
        return tags_fail(TAGS_LIMIT, "%zu terms are more than the limit of %d", count,
                         TAGKV_MAX_TERMS);
    }
    for (size_t i = 0; i < count; i++) {
        const char *kind = terms == NULL ? NULL : tagkv_kind_name(terms[i].kind);
        if (kind == NULL) {
            return tags_fail(TAGS_INVALID, "a term is of no known kind");
        }
        TRY(text_check(terms[i].text, kind));
    }
    return TAGS_OK;
}

static bool is_among(const tagkv_term *terms, size_t count, tagkv_term term)
{
    for (size_t i = 0; i < count; i++) {
        if (terms[i].kind == term.kind && text_same(terms[i].text, term.text)) {
            return true;
        }
    }
    return false;
}

bool terms_have(tags_bytes list, tagkv_term term)
{
    for (tagkv_term held; tagkv_next_term(&list, &held);) {
        if (is_among(&held, 1, term)) {
            return true;
        }
    }
    return false;
}

unsigned terms_kinds(tags_bytes list)
{
    unsigned kinds = 0;
    for (tagkv_term term; tagkv_next_term(&list, &term);) {
        kinds |= TAGKV_KIND_BIT(term.kind);
    }
    return kinds;
}

bool terms_allow_region(tags_bytes list, const char *region)
{
    return (terms_kinds(list) & TAGKV_KIND_BIT(TAGKV_REGION)) == 0 ||
           terms_have(list, (tagkv_term){TAGKV_REGION, region});
}

tags_status term_set_add(struct term_set *set, tagkv_term term)
{
    if (is_among(set->terms, set->count, term)) {
        return TAGS_OK;
    }
    if (set->count == TAGKV_MAX_TERMS) {
        return tags_fail(TAGS_LIMIT, "a record or a subject has at most %d terms, with objections",
                         TAGKV_MAX_TERMS);
    }
    set->terms[set->count++] = term;
    return TAGS_OK;
}

tags_status term_set_add_list(struct term_set *set, tags_bytes list)
{
    for (tagkv_term term; tagkv_next_term(&list, &term);) {
        TRY(term_set_add(set, term));
    }
    return TAGS_OK;
}

tags_status term_set_edit(struct term_set *set, tags_bytes list, const tagkv_metadata *metadata)
{
    set->count = 0;
    for (tagkv_term term; tagkv_next_term(&list, &term);) {
        if ((metadata->clear & TAGKV_KIND_BIT(term.kind)) == 0 &&
            !is_among(metadata->remove, metadata->remove_count, term)) {
            TRY(term_set_add(set, term));
        }
    }
    for (size_t i = 0; i < metadata->add_count; i++) {
        TRY(term_set_add(set, metadata->add[i]));
    }
    return TAGS_OK;
}

bool term_set_equals(const struct term_set *set, tags_bytes list)
{
    size_t count = 0;
    for (tagkv_term term; tagkv_next_term(&list, &term); count++) {
        if (!is_among(set->terms, set->count, term)) {
            return false;
        }
    }
    return count == set->count;
}

tags_bytes term_set_write(const struct term_set *set, void *room)
{
    char *next = room;
    for (size_t i = 0; i < set->count; i++) {
        size_t size = strnlen(set->terms[i].text, TAGKV_MAX_TEXT);
        *next++ = (char)set->terms[i].kind;
        next = mempcpy(next, set->terms[i].text, size);
        *next++ = '\0';
    }
    return (tags_bytes){room, (size_t)(next - (char *)room)};
}
