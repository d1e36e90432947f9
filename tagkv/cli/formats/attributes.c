#include "attributes.h"

#include <strings.h>

#include "text.h"
#include "times.h"

const char *const attribute_names[ATTRIBUTE_COUNT] = {
    [ATTRIBUTE_SUBJECT] = "subject",
    [TAGKV_PURPOSE] = "purposes",
    [TAGKV_OBJECTION] = "objections",
    [TAGKV_ORIGIN] = "origins",
    [TAGKV_RECIPIENT] = "recipients",
    [TAGKV_DECISION] = "decisions",
    [TAGKV_REGION] = "regions",
    [ATTRIBUTE_EXPIRES] = "expires",
    [ATTRIBUTE_STANDING] = "standing_objections",
};

attribute attribute_named(tags_bytes name)
{
    attribute which = 0;
    while (which < ATTRIBUTE_COUNT && !text_is(name, attribute_names[which])) {
        which++;
    }
    return which;
}

/* ---- Reading them ---- */

const char *text_fault(tags_bytes text)
{
    const uint8_t *bytes = text.data;
    if (text.size == 0) {
        return "is empty";
    }
    if (text.size > TAGKV_MAX_TEXT) {
        return "is over the limit of 255 bytes";
    }
    for (size_t i = 0; i < text.size; i++) {
        if (bytes[i] < ' ' || bytes[i] == 0x7f) {
            return "holds a control character";
        }
    }
    return bytes[0] == ' ' || bytes[text.size - 1] == ' ' ? "starts or ends with a space" : NULL;
}

static const char *set_expiry(draft *metadata, tags_bytes text)
{
    char string[TAGKV_MAX_TEXT + 1];
    *(char *)mempcpy(string, text.data, text.size) = '\0';
    metadata->ttl_ms = 0;
    if (date_parse(string, &metadata->expires_ms)) {
        return NULL;
    }
    metadata->expires_ms = TAGKV_NEVER;
    if (strcasecmp(string, "never") == 0 || period_parse(string, &metadata->ttl_ms)) {
        return NULL;
    }
    return "is not " DATE_EXAMPLES ", a period such as 30d, or 'never'";
}

static const char *add_text(draft *metadata, attribute which, tags_bytes text)
{
    if (which == ATTRIBUTE_SUBJECT && (metadata->filled & ATTRIBUTE_BIT(which)) != 0) {
        return "would be a second subject, and a record has one";
    }
    if (which != ATTRIBUTE_SUBJECT && metadata->term_count == TAGKV_MAX_TERMS) {
        return "is over the limit of 64 purposes and other terms";
    }
    buffer *texts = &metadata->texts;
    if (!buffer_reserve(texts, text.size + 2)) {
        return "does not fit in memory";
    }
    buffer_append(texts, &(uint8_t){(uint8_t)which}, 1);
    buffer_append(texts, text.data, text.size);
    buffer_append(texts, "", 1);
    metadata->term_count += which != ATTRIBUTE_SUBJECT;
    return NULL;
}

const char *draft_add(draft *metadata, attribute which, tags_bytes text)
{
    const char *fault = text_fault(text);
    if (fault == NULL) {
        fault = which == ATTRIBUTE_EXPIRES ? set_expiry(metadata, text)
                                           : add_text(metadata, which, text);
    }
    metadata->named |= ATTRIBUTE_BIT(which);
    metadata->filled |= ATTRIBUTE_BIT(which);
    return fault;
}

/* Gives the texts one by one, from an `*offset` of 0. NULL after the last. */
static const char *draft_next(const draft *metadata, size_t *offset, attribute *which)
{
    if (*offset == metadata->texts.size) {
        return NULL;
    }
    const char *entry = metadata->texts.data + *offset;
    *which = (uint8_t)entry[0];
    *offset += strlen(entry + 1) + 2;
    return entry + 1;
}

const char *draft_fill_from(draft *metadata, const draft *other)
{
    unsigned wanted = other->filled & ~metadata->filled;
    if ((wanted & ATTRIBUTE_BIT(ATTRIBUTE_EXPIRES)) != 0) {
        metadata->expires_ms = other->expires_ms;
        metadata->ttl_ms = other->ttl_ms;
    }
    const char *fault = NULL;
    const char *text;
    attribute which;
    for (size_t at = 0; fault == NULL && (text = draft_next(other, &at, &which)) != NULL;) {
        if ((wanted & ATTRIBUTE_BIT(which)) != 0) {
            fault = add_text(metadata, which, text_of(text));
        }
    }
    metadata->named |= other->named;
    metadata->filled |= other->filled;
    return fault;
}

tagkv_metadata draft_metadata(const draft *metadata, tagkv_term *terms)
{
    unsigned kinds = ATTRIBUTE_BIT(ATTRIBUTE_EXPIRES) - ATTRIBUTE_BIT(TAGKV_PURPOSE);
    tagkv_metadata made = {
        .subject = (metadata->named & ATTRIBUTE_BIT(ATTRIBUTE_SUBJECT)) != 0 ? "" : NULL,
        .expires_ms = metadata->ttl_ms != 0 ? time_now() + metadata->ttl_ms : metadata->expires_ms,
        .clear = metadata->named & kinds,
        .add = terms};
    const char *text;
    attribute which;
    for (size_t at = 0; (text = draft_next(metadata, &at, &which)) != NULL;) {
        if (which == ATTRIBUTE_SUBJECT) {
            made.subject = text;
        } else {
            terms[made.add_count++] = (tagkv_term){(tagkv_kind)which, text};
        }
    }
    return made;
}

void draft_reset(draft *metadata)
{
    *metadata = (draft){.texts = metadata->texts};
    metadata->texts.size = 0;
}

void draft_free(draft *metadata)
{
    buffer_free(&metadata->texts);
}

/* ---- Writing them ---- */

void terms_join(buffer *text, tags_bytes terms, tagkv_kind kind, const char *separator)
{
    const char *before = "";
    for (tagkv_term term; tagkv_next_term(&terms, &term);) {
        if (term.kind == kind) {
            buffer_append_string(text, before);
            buffer_append_string(text, term.text);
            before = separator;
        }
    }
}

void attribute_append(buffer *text, const tagkv_record *record, attribute which,
                      const char *separator)
{
    if (which == ATTRIBUTE_SUBJECT) {
        buffer_append_string(text, record->subject != NULL ? record->subject : "");
    } else if (which != ATTRIBUTE_EXPIRES) {
        terms_join(text, record->terms, (tagkv_kind)which, separator);
    } else if (record->expires_ms == TAGKV_NEVER) {
        buffer_append_string(text, "never");
    } else {
        buffer_append_string(text, date_format(record->expires_ms).text);
    }
}
