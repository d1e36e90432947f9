#include "options.h"

#include <errno.h>
#include <stdlib.h>

#include "cli/escape.h"
#include "cli/report.h"
#include "formats/text.h"
#include "formats/times.h"
#include "store.h"

const command_option subject_option = {"subject", 0, "ID", "the person whom a record is about"};
const command_option purpose_option = {"purpose", 0, "P",
                                       "what a record may be read for, or what this read is for"};
const command_option objection_option = {"objection", 0, "P", "what a record may not be read for"};
const command_option origin_option = {"origin", 0, "X", "where a record came from"};
const command_option recipient_option = {"recipient", 0, "X", "who is given a record"};
const command_option decision_option = {"decision", 0, "NAME",
                                        "an automated decision that uses a record"};
const command_option region_option = {"region", 0, "R",
                                      "where a record may be kept, or where a store or copy is"};
const command_option ttl_option = {"ttl", 0, "PERIOD",
                                   "a time to live, such as 90s, 12h or 30d, or 'never'"};
const command_option expires_option = {"expires", 0, "DATE",
                                       "the same as a date, such as 2031-03-25 (UTC)"};
const command_option set_option = {"set", 0, "KIND=TEXT",
                                   "replace the subject, or the purposes or another kind"};
const command_option add_option = {"add", 0, "KIND=TEXT",
                                   "amend: add a purpose, recipient or the like"};
const command_option remove_option = {"remove", 0, "KIND=TEXT", "amend: take one away"};
const command_option clear_option = {"clear", 0, "KIND", "take away the subject, or all of a kind"};
const command_option expires_before_option = {"expires-before", 0, "DATE",
                                              "select the records that expire before DATE"};
const command_option expires_within_option = {"expires-within", 0, "PERIOD",
                                              "select those that expire within PERIOD"};
const command_option all_namespaces_option = {"all-namespaces", 0, NULL,
                                              "select in every namespace"};
const command_option since_option = {"since", 0, "TIME",
                                     "from a date; or for audit a period ago, for grant ahead"};
const command_option until_option = {"until", 0, "TIME", "up to such a time"};

enum {
    TEXT_KINDS = TAGKV_REGION + 1
};

/* By attribute. Their names are also the kinds of --set and the like. */
static const command_option *const text_options[TEXT_KINDS] = {TEXT_OPTIONS};

static bool refuse(const command_option *option, const char *text, const char *fault)
{
    return report("%s%s%s'%s' %s", option != NULL ? "--" : "", option != NULL ? option->name : "",
                  option != NULL ? " " : "", excerpt_of(text_of(text)).text, fault);
}

/* ---- Texts ---- */

bool check_text(const command_option *option, const char *text)
{
    const char *fault = text_fault(text_of(text));
    return fault == NULL || refuse(option, text, fault);
}

/* An objection to "ads,research" stops neither. */
static void note_any_comma(const command_option *option, const char *text)
{
    if ((option == &purpose_option || option == &objection_option || option == &region_option) &&
        strchr(text, ',') != NULL) {
        report("note: '%s' is taken as one %s; repeat the option for several", text, option->name);
    }
}

bool option_texts(const invocation *call, const command_option *option, text_list *list)
{
    list->count = 0;
    for (size_t i = 0; i < call->option_count; i++) {
        const char *text = call->options[i].value;
        if (call->options[i].option != option) {
            continue;
        }
        if (list->count == TAGKV_MAX_TERMS) {
            return report("--%s is given more than the limit of %d times", option->name,
                          TAGKV_MAX_TERMS);
        }
        if (!check_text(option, text)) {
            return false;
        }
        note_any_comma(option, text);
        list->texts[list->count++] = text;
    }
    return true;
}

bool option_text(const invocation *call, const command_option *option, const char **text)
{
    text_list list;
    bool ok = option_texts(call, option, &list) &&
              (list.count <= 1 || report("this command takes only one --%s", option->name));
    *text = ok && list.count > 0 ? list.texts[0] : NULL;
    return ok;
}

/* ---- Numbers and times ---- */

bool option_count(const invocation *call, const command_option *option, const char *things,
                  uint64_t *count)
{
    const char *text = option_value(call, option);
    if (text == NULL) {
        return true;
    }
    char *end = NULL;
    errno = 0;
    *count = strtoull(text, &end, 10);
    return (*text >= '0' && *text <= '9' && *end == '\0' && errno == 0) ||
           report("--%s takes a whole number of %s, not '%s'", option->name, things,
                  excerpt_of(text_of(text)).text);
}

bool option_period(const invocation *call, const command_option *option, uint64_t *period_ms)
{
    const char *text = option_value(call, option);
    return text == NULL || period_parse(text, period_ms) ||
           refuse(option, text, "is not " PERIOD_EXAMPLES);
}

static bool option_date(const invocation *call, const command_option *option, uint64_t *time_ms)
{
    const char *text = option_value(call, option);
    return text == NULL || date_parse(text, time_ms) ||
           refuse(option, text, "is not " DATE_EXAMPLES);
}

bool option_time(const invocation *call, const command_option *option, tense when,
                 uint64_t *time_ms)
{
    const char *text = option_value(call, option);
    uint64_t period = 0;
    if (text == NULL || date_parse(text, time_ms)) {
        return true;
    }
    if (!period_parse(text, &period)) {
        return refuse(option, text, "is neither " PERIOD_EXAMPLES ", nor " DATE_EXAMPLES);
    }
    uint64_t now = time_now();
    *time_ms = when == FUTURE ? now + period : period < now ? now - period : 1;
    return true;
}

static bool check_not_both(const invocation *call, const command_option *one,
                           const command_option *other)
{
    return option_value(call, one) == NULL || option_value(call, other) == NULL ||
           report("give --%s or --%s, not both", one->name, other->name);
}

/* ---- Metadata ---- */

static bool option_is(const invocation *call, const command_option *option, const char *word)
{
    const char *text = option_value(call, option);
    return text != NULL && strcmp(text, word) == 0;
}

static bool take_expiry(const invocation *call, draft *metadata)
{
    if (!check_not_both(call, &ttl_option, &expires_option)) {
        return false;
    }
    if (option_is(call, &ttl_option, "never") || option_is(call, &expires_option, "never")) {
        metadata->expires_ms = TAGKV_NEVER;
    } else if (option_is(call, &ttl_option, "default")) {
        metadata->expires_ms = TAGKV_BY_DEFAULT;
    } else if (!option_period(call, &ttl_option, &metadata->ttl_ms) ||
               !option_date(call, &expires_option, &metadata->expires_ms)) {
        return false;
    }
    if (metadata->expires_ms != 0 && metadata->expires_ms <= time_now()) {
        return refuse(&expires_option, option_value(call, &expires_option),
                      "has passed; to delete records, use del or erase");
    }
    if (metadata->expires_ms != 0 || metadata->ttl_ms != 0) {
        metadata->named |= ATTRIBUTE_BIT(ATTRIBUTE_EXPIRES);
        metadata->filled |= ATTRIBUTE_BIT(ATTRIBUTE_EXPIRES);
    }
    return true;
}

static bool find_kind(const command_option *option, tags_bytes name, attribute *which)
{
    for (*which = 0; *which < TEXT_KINDS; ++*which) {
        if (text_is(name, text_options[*which]->name) || text_is(name, attribute_names[*which])) {
            return true;
        }
    }
    return report("--%s takes %s, where KIND is subject, purpose, objection, origin, recipient, "
                  "decision or region, and not '%s'",
                  option->name, option->value, excerpt_of(name).text);
}

static bool add_text(draft *metadata, attribute which, const command_option *option,
                     const char *text)
{
    const char *fault = draft_add(metadata, which, text_of(text));
    return fault == NULL || refuse(option, text, fault);
}

bool pairs_from_option(const invocation *call, const command_option *option, draft *metadata)
{
    for (size_t i = 0; i < call->option_count; i++) {
        if (call->options[i].option != option) {
            continue;
        }
        tags_bytes text = text_of(call->options[i].value);
        attribute which;
        if (!find_kind(option, text_take_until(&text, "="), &which) ||
            !add_text(metadata, which, option, text.data)) {
            return false;
        }
        note_any_comma(text_options[which], text.data);
    }
    return true;
}

bool changes_from_options(const invocation *call, draft *metadata)
{
    for (size_t i = 0; i < call->option_count; i++) {
        attribute which;
        if (call->options[i].option != &clear_option) {
            continue;
        }
        if (!find_kind(&clear_option, text_of(call->options[i].value), &which)) {
            return false;
        }
        metadata->named |= ATTRIBUTE_BIT(which);
    }
    return take_expiry(call, metadata) && pairs_from_option(call, &set_option, metadata);
}

bool metadata_from_options(const invocation *call, bool with_subject, draft *metadata)
{
    bool ok = changes_from_options(call, metadata);
    for (attribute which = with_subject ? 0 : 1; ok && which < TEXT_KINDS; which++) {
        text_list list;
        ok = option_texts(call, text_options[which], &list);
        for (size_t i = 0; ok && i < list.count; i++) {
            ok = add_text(metadata, which, text_options[which], list.texts[i]);
        }
    }
    return ok;
}

/* ---- Selections ---- */

static bool select_terms(const invocation *call, tagkv_kind kind, selection *chosen)
{
    text_list list;
    size_t *count = &chosen->query.term_count;
    if (!option_texts(call, text_options[kind], &list)) {
        return false;
    }
    if (list.count > TAGKV_MAX_TERMS - *count) {
        return report("a search has more than the limit of %d terms", TAGKV_MAX_TERMS);
    }
    for (size_t i = 0; i < list.count; i++) {
        chosen->terms[(*count)++] = (tagkv_term){kind, list.texts[i]};
    }
    return true;
}

bool selection_from_options(const invocation *call, bool with_region, selection *chosen)
{
    tagkv_query *query = &chosen->query;
    *query = (tagkv_query){.terms = chosen->terms};
    uint64_t within = 0;
    bool ok = option_text(call, &subject_option, &query->subject) &&
              check_not_both(call, &expires_before_option, &expires_within_option) &&
              option_date(call, &expires_before_option, &query->expires_before_ms) &&
              option_period(call, &expires_within_option, &within);
    if (within != 0) {
        query->expires_before_ms = time_now() + within;
    }
    for (tagkv_kind kind = TAGKV_PURPOSE; ok && kind <= TAGKV_REGION; kind++) {
        ok = (kind == TAGKV_REGION && !with_region) || select_terms(call, kind, chosen);
    }
    return ok;
}

bool selection_check(const selection *chosen, const char *command_name)
{
    return !selection_is_empty(chosen) ||
           report("%s needs --subject, --purpose or another kind, --expires-before or "
                  "--expires-within",
                  command_name);
}

bool selection_purpose(const selection *chosen, const char **purpose)
{
    *purpose = NULL;
    for (size_t i = 0; i < chosen->query.term_count; i++) {
        if (chosen->terms[i].kind == TAGKV_PURPOSE) {
            if (*purpose != NULL) {
                return report("a read has only one --purpose");
            }
            *purpose = chosen->terms[i].text;
        }
    }
    return true;
}

const char *purpose_of_write(const invocation *call)
{
    for (size_t i = 0; principal_named_by(call) != NULL && i < call->option_count; i++) {
        if (call->options[i].option == &purpose_option) {
            return call->options[i].value;
        }
    }
    return NULL;
}
