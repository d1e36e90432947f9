/* The options that describe records, select them, or name a time. Every failure is reported. */
#ifndef TAGKV_CLI_PRIVACY_OPTIONS_H
#define TAGKV_CLI_PRIVACY_OPTIONS_H

#include "cli/command.h"
#include "formats/attributes.h"

extern const command_option subject_option, purpose_option, objection_option, origin_option,
    recipient_option, decision_option, region_option;
extern const command_option ttl_option, expires_option;
extern const command_option set_option, add_option, remove_option, clear_option;
extern const command_option expires_before_option, expires_within_option, all_namespaces_option;
extern const command_option since_option, until_option;

#define TEXT_OPTIONS                                                                               \
    &subject_option, &purpose_option, &objection_option, &origin_option, &recipient_option,        \
        &decision_option, &region_option
#define METADATA_OPTIONS TEXT_OPTIONS, &ttl_option, &expires_option, &clear_option
#define SELECTION_OPTIONS                                                                          \
    TEXT_OPTIONS, &expires_before_option, &expires_within_option, &all_namespaces_option

/* Refuses what is no subject, purpose or the like. `option` is NULL for an operand. */
bool check_text(const command_option *option, const char *text);

/* The text of an option that may be given once, or NULL. */
bool option_text(const invocation *call, const command_option *option, const char **text);

/* The texts of one that may be repeated. */
typedef struct text_list {
    const char *texts[TAGKV_MAX_TERMS];
    size_t count;
} text_list;

bool option_texts(const invocation *call, const command_option *option, text_list *list);

/* These leave their result alone if the option was not given. */
bool option_period(const invocation *call, const command_option *option, uint64_t *period_ms);
bool option_count(const invocation *call, const command_option *option, const char *things,
                  uint64_t *count);

typedef enum tense {
    PAST,
    FUTURE
} tense;

/* A date, or a period before or after now. */
bool option_time(const invocation *call, const command_option *option, tense when,
                 uint64_t *time_ms);

/* Adds --ttl, --expires, --set and --clear to a draft. */
bool changes_from_options(const invocation *call, draft *metadata);

/* Adds those, --purpose and the other kinds, and unless it means something else, --subject. */
bool metadata_from_options(const invocation *call, bool with_subject, draft *metadata);

/* Adds each KIND=TEXT of an option. */
bool pairs_from_option(const invocation *call, const command_option *option, draft *metadata);

/* It must not move, since `query` points into it. */
typedef struct selection {
    tagkv_query query;
    tagkv_term terms[TAGKV_MAX_TERMS];
} selection;

/* Unless `with_region`, --region is left to mean something else. */
bool selection_from_options(const invocation *call, bool with_region, selection *chosen);

static inline bool selection_is_empty(const selection *chosen)
{
    const tagkv_query *query = &chosen->query;
    return query->subject == NULL && query->term_count == 0 && query->expires_before_ms == 0;
}

/* Refuses an empty one: with an unset variable in a script, it would be every record. */
bool selection_check(const selection *chosen, const char *command_name);

/* The purpose of reading a selection, or NULL. Objections to a second could not be honoured. */
bool selection_purpose(const selection *chosen, const char **purpose);

/* That of a write: a principal acts for the first purpose that they give a record. */
const char *purpose_of_write(const invocation *call);

#endif
