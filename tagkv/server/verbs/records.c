/* The verbs for one record's subject and terms. */
#include "verbs/expiry.h"
#include "verbs/table.h"

/* A change to metadata, with the strings that it points to. */
typedef struct amendment {
    tagkv_metadata metadata;
    tagkv_term added[TAGKV_MAX_TERMS];
    tagkv_term removed[TAGKV_MAX_TERMS];
    text_argument texts[2 * TAGKV_MAX_TERMS];
    text_argument subject;
    const tags_bytes *time;
    time_form form;
} amendment;

static tags_status syntax_error(void)
{
    return tags_fail(TAGS_INVALID, "syntax error");
}

/* 0 if the word names none. */
static tagkv_kind kind_named(tags_bytes word)
{
    for (tagkv_kind kind = TAGKV_PURPOSE; tagkv_kind_name(kind) != NULL; kind++) {
        if (is_word(word, tagkv_kind_name(kind))) {
            return kind;
        }
    }
    return 0;
}

static tags_status take_term(amendment *change, bool adds, const tags_bytes *words)
{
    tagkv_metadata *metadata = &change->metadata;
    size_t *count = adds ? &metadata->add_count : &metadata->remove_count;
    tagkv_kind kind = kind_named(words[0]);
    if (kind == 0) {
        return syntax_error();
    }
    if (*count == TAGKV_MAX_TERMS) {
        return tags_fail(TAGS_LIMIT, "a record may have at most %d terms", TAGKV_MAX_TERMS);
    }
    text_argument *copy = &change->texts[metadata->add_count + metadata->remove_count];
    (adds ? change->added : change->removed)[(*count)++] = (tagkv_term){kind, copy->text};
    return parse_text(words[1], copy);
}

/* Takes an option of `count` words or fewer, and sets *taken to how many. */
static tags_status take_option(amendment *change, const tags_bytes *words, size_t count,
                               size_t *taken)
{
    tagkv_metadata *metadata = &change->metadata;
    *taken = 1;
    if (is_word(words[0], "persist") || is_word(words[0], "keepttl")) {
        change->time = NULL;
        metadata->expires_ms = is_word(words[0], "persist") ? TAGKV_NEVER : 0;
        return TAGS_OK;
    }
    bool is_edit = is_word(words[0], "add") || is_word(words[0], "remove");
    *taken = is_edit ? 3 : 2;
    if (count < *taken) {
        return syntax_error();
    }
    if (is_edit) {
        return take_term(change, is_word(words[0], "add"), words + 1);
    }
    if (expiry_is_option(words[0], &change->form)) {
        change->time = &words[1];
        return TAGS_OK;
    }
    if (is_word(words[0], "subject") && metadata->subject == NULL) {
        metadata->subject = change->subject.text;
        TRY(parse_text(words[1], &change->subject));
        /* An unset variable must not put a record beyond the reach of its subject's erasure. */
        return words[1].size > 0
                   ? TAGS_OK
                   : tags_fail(TAGS_INVALID, "the subject is empty; CLEAR SUBJECT takes it away");
    }
    if (is_word(words[0], "clear") && is_word(words[1], "subject")) {
        metadata->subject = "";
        return TAGS_OK;
    }
    bool clears = is_word(words[0], "clear");
    tagkv_kind kind = kind_named(words[clears]);
    if (kind == 0) {
        return syntax_error();
    }
    metadata->clear |= TAGKV_KIND_BIT(kind);
    return clears ? TAGS_OK : take_term(change, true, words);
}

static tags_status parse_amendment(const call *asked, size_t first, amendment *change)
{
    change->metadata.add = change->added;
    change->metadata.remove = change->removed;
    change->time = NULL;
    for (size_t i = first, taken = 0; i < asked->count; i += taken) {
        TRY(take_option(change, &asked->arguments[i], asked->count - i, &taken));
    }
    return TAGS_OK;
}

static bool take_time(call *asked, amendment *change)
{
    return change->time == NULL ||
           expiry_parse(asked, change->form, *change->time, &change->metadata.expires_ms);
}

/* Goes back to the connection's purpose, and passes on the status of what was done for another. */
static tags_status resume_purpose(call *asked, tags_status status)
{
    TRY(tagkv_txn_set_purpose(asked->txn, asked->purpose));
    return status;
}

/* Without one of the connection's, a principal acts for the first purpose that they give a record.
 */
static const char *purpose_of_write(const call *asked, const tagkv_metadata *metadata)
{
    for (size_t i = 0; asked->purpose == NULL && !asked->user->is_owner && i < metadata->add_count;
         i++) {
        if (metadata->add[i].kind == TAGKV_PURPOSE) {
            return metadata->add[i].text;
        }
    }
    return asked->purpose;
}

static tags_status run_set(call *asked)
{
    amendment change;
    change.metadata = fresh_expiry;
    TRY(parse_amendment(asked, 3, &change));
    if (!take_time(asked, &change)) {
        return TAGS_OK;
    }
    tagkv_change put = {.key = asked->arguments[1], .value = asked->arguments[2]};
    TRY(tagkv_txn_set_purpose(asked->txn, purpose_of_write(asked, &change.metadata)));
    TRY(resume_purpose(asked, call_write(asked, &put, 1, &change.metadata)));
    return answer_ok(asked);
}

static tags_status run_amend(call *asked)
{
    amendment change;
    change.metadata = (tagkv_metadata){0};
    TRY(parse_amendment(asked, 2, &change));
    if (!take_time(asked, &change)) {
        return TAGS_OK;
    }
    tags_status status = call_amend(asked, asked->arguments[1], &change.metadata);
    TRY(status == TAGS_NOT_FOUND ? TAGS_OK : status);
    return answer_integer(asked, status == TAGS_OK);
}

/* Reads the key for the purpose that follows it, if one does. A missing key gets its reply here. */
static tags_status read_record(call *asked, bool with_value, tagkv_record *record, bool *found)
{
    text_argument purpose;
    if (asked->count != 2 && (asked->count != 4 || !is_word(asked->arguments[2], "purpose"))) {
        return syntax_error();
    }
    if (asked->count == 4) {
        TRY(parse_text(asked->arguments[3], &purpose));
        TRY(tagkv_txn_set_purpose(asked->txn, purpose.text));
    }
    tags_status status = resume_purpose(
        asked, tagkv_txn_get_record(asked->txn, asked->arguments[1], with_value, record));
    *found = status == TAGS_OK;
    if (status == TAGS_NOT_FOUND) {
        reply_null(asked->out);
        return TAGS_OK;
    }
    return status;
}

static tags_status run_get(call *asked)
{
    tagkv_record record;
    bool found = false;
    TRY(read_record(asked, true, &record, &found));
    if (found) {
        reply_bulk(asked->out, record.value);
    }
    return TAGS_OK;
}

static void reply_terms(replies *out, tags_bytes terms, tagkv_kind kind)
{
    size_t start = spool_size(&out->bytes);
    size_t count = 0;
    for (tagkv_term term; tagkv_next_term(&terms, &term);) {
        if (term.kind == kind) {
            reply_string(out, term.text);
            count++;
        }
    }
    reply_enclose(out, start, count);
}

static tags_status run_meta(call *asked)
{
    tagkv_record record;
    bool found = false;
    TRY(read_record(asked, false, &record, &found));
    if (!found) {
        return TAGS_OK;
    }
    replies *out = asked->out;
    reply_map(out, 2 + TAGKV_REGION);
    reply_string(out, "subject");
    reply_string(out, record.subject);
    reply_string(out, "expires");
    reply_integer(out, record.expires_ms <= INT64_MAX ? (int64_t)record.expires_ms : -1);
    for (tagkv_kind kind = TAGKV_PURPOSE; kind <= TAGKV_REGION; kind++) {
        reply_string(out, tagkv_kind_name(kind));
        reply_terms(out, record.terms, kind);
    }
    return TAGS_OK;
}

const verb record_verbs[] = {
    {"tags.set", run_set, -3, VERB_WRITES, ONE_KEY, 0},
    {"tags.amend", run_amend, -3, VERB_WRITES, ONE_KEY, 0},
    {"tags.get", run_get, -2, VERB_READS, ONE_KEY, 0},
    {"tags.meta", run_meta, -2, VERB_READS, ONE_KEY, 0},
    {0},
};
