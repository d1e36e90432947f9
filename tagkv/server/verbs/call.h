/* What a command of the protocol, a *verb*, is given and how it answers. */
#ifndef TAGKV_SERVER_CALL_H
#define TAGKV_SERVER_CALL_H

#include "client.h"

#define TRY(expression)                                                                            \
    do {                                                                                           \
        tags_status tried = (expression);                                                          \
        if (tried != TAGS_OK) {                                                                    \
            return tried;                                                                          \
        }                                                                                          \
    } while (0)

typedef struct call call;

/*
 * Writes one reply and returns TAGS_OK, or fails as the library does: what it has written is then
 * replaced by the error. A verb changes the store in one call at most, after all that can refuse.
 */
typedef tags_status verb_handler(call *asked);

typedef enum verb_kind {
    VERB_PLAIN,   /* needs no transaction, and changes nothing outside the client's `position` */
    VERB_READS,   /* in the turn's transaction */
    VERB_WRITES,  /* likewise */
    VERB_EXEC,    /* one of those two, as the queued commands are */
    VERB_SESSION, /* cannot be taken back, so runs only when all before it is committed */
    VERB_LOGIN,   /* the same, as a job. The three kinds of job wait in separate lines */
    VERB_LONG,
    VERB_GUEST
} verb_kind;

enum {
    VERB_FOR_STRANGERS = 1,
    VERB_FOR_OWNER = 2,
    VERB_NOT_QUEUED = 4,   /* runs at once, even after MULTI */
    VERB_ALSO_IN_EXEC = 8, /* a job that can work in `txn` instead */
    VERB_CHANGES = 16      /* a job that writes */
};

/* Which arguments are keys, as COMMAND gives it. A negative `last` counts from the end. */
typedef struct key_range {
    int first;
    int last;
    int step;
} key_range;

/* clang-format off */
#define NO_KEYS {0, 0, 0}
#define ONE_KEY {1, 1, 1}
#define ALL_KEYS {1, -1, 1}
/* clang-format on */

typedef struct verb {
    const char *name; /* in lower case */
    verb_handler *run;
    int arity; /* the number of arguments, with the name; if negative, the least */
    verb_kind kind;
    key_range keys;
    unsigned flags;
} verb;

struct call {
    const verb *verb;
    const tags_bytes *arguments;
    size_t count;
    replies *out;
    server *host;
    client *peer; /* NULL on a job's thread */
    login *user;
    const char *purpose;
    tagkv_txn *txn;       /* the client's view of it; NULL in a job */
    uint64_t deadline_us; /* inside EXEC */

    /* For jobs. */
    int socket;
    verb_handler *then; /* to run on the loop, once the job has succeeded */
    login *next_user;   /* for that to take */
};

/* Replies with an error, whose first word is its code. Returns TAGS_OK. */
__attribute__((format(printf, 2, 3))) tags_status refuse(call *asked, const char *format, ...);
tags_status refuse_syntax(call *asked);
tags_status refuse_integer(call *asked);
tags_status refuse_arity(call *asked);
tags_status refuse_subcommand(call *asked);

/* Replaces all from `start` on by the error that `status` and tags_message() describe. */
void refuse_for(call *asked, size_t start, tags_status status);

/* Runs a handler, and turns its failure, which it returns, into the reply. */
tags_status call_run(call *asked, verb_handler *handler);

/* Whether a failure may have left a change half made, so that the transaction must be aborted. */
bool spoils_transaction(tags_status status);

/* TAGS_LIMIT if an EXEC has kept everyone waiting for too long. */
tags_status call_check_time(const call *asked);

tags_status answer_ok(call *asked);
tags_status answer_integer(call *asked, int64_t number);

static inline char lower_case(char letter)
{
    return (char)(letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter);
}

/* Whether an argument is `word`, which is in lower case, in any case. */
bool is_word(tags_bytes argument, const char *word);

/* As strict as Redis: no space, no plus and no leading zero. */
bool parse_integer(tags_bytes argument, int64_t *number);

typedef struct text_argument {
    char text[TAGKV_MAX_TEXT + 1];
} text_argument;

/* Copies a subject, a purpose or the like. The library judges the rest of it. */
tags_status parse_text(tags_bytes argument, text_argument *copy);

/* Sets *found, and takes a missing key for no failure. */
tags_status call_get(call *asked, tags_bytes key, tags_bytes *value, bool *found);
tags_status call_get_record(call *asked, tags_bytes key, tagkv_record *record, bool *found);

/* What SET does to a record: it keeps its subject and terms, and its life starts again. */
extern const tagkv_metadata fresh_expiry;

/* Makes changes and touches their watches. `metadata` is for every one of them, or NULL. */
tags_status call_write(call *asked, tagkv_change *changes, size_t count,
                       const tagkv_metadata *metadata);

tags_status call_amend(call *asked, tags_bytes key, const tagkv_metadata *metadata);

#endif
