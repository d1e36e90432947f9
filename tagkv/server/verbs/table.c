#include "verbs/table.h"

#include <assert.h>
#include <stdlib.h>

#include "cli/escape.h"

enum {
    MAX_VERBS = 128,
    LONGEST_NAME = 15,
    LONGEST_QUOTE = 128
};

static const verb *sorted[MAX_VERBS];
static size_t verb_count;

static int compare_verbs(const void *one, const void *other)
{
    return strcmp((*(const verb *const *)one)->name, (*(const verb *const *)other)->name);
}

void verbs_index(void)
{
    static const verb *const families[] = {
        string_verbs, edit_verbs,    key_verbs,  expiry_verbs, keyspace_verbs, flush_verbs,
        multi_verbs,  session_verbs, info_verbs, record_verbs, rights_verbs,   guest_verbs};
    verb_count = 0;
    for (size_t i = 0; i < sizeof families / sizeof *families; i++) {
        for (const verb *each = families[i]; each->name != NULL; each++) {
            assert(verb_count < MAX_VERBS && strlen(each->name) <= LONGEST_NAME);
            sorted[verb_count++] = each;
        }
    }
    qsort(sorted, verb_count, sizeof *sorted, compare_verbs);
}

const verb *const *verbs_all(size_t *count)
{
    *count = verb_count;
    return sorted;
}

const verb *verb_named(tags_bytes name)
{
    char lowered[LONGEST_NAME + 1] = "";
    if (name.size > LONGEST_NAME) {
        return NULL;
    }
    for (size_t i = 0; i < name.size; i++) {
        lowered[i] = lower_case(((const char *)name.data)[i]);
    }
    const verb *wanted = &(verb){.name = lowered};
    const verb **found = bsearch(&wanted, sorted, verb_count, sizeof *sorted, compare_verbs);
    return found != NULL && strlen(lowered) == name.size ? *found : NULL;
}

/*
 * A sharding proxy passes on only the commands that it knows, and sends EVAL to the shard of its
 * first key. So `EVAL TAGS.VERB 1 KEY ...` stands for `TAGS.VERB KEY ...`.
 */
static const verb *unwrap(call *asked, request *next)
{
    const verb *inner = next->count >= 4 ? verb_named(next->arguments[1]) : NULL;
    if (inner == NULL || strncmp(inner->name, "tags.", 5) != 0 || inner->keys.first != 1 ||
        !is_word(next->arguments[2], "1")) {
        refuse(asked, "ERR there are no scripts; EVAL only takes the name of a TAGS command for "
                      "one key, 1, and that command's arguments");
        return NULL;
    }
    next->arguments[2] = next->arguments[1];
    asked->arguments += 2;
    asked->count -= 2;
    return inner;
}

static const verb *find(call *asked, request *next)
{
    tags_bytes name = next->arguments[0];
    const verb *found = verb_named(name);
    if (found != NULL) {
        return found;
    }
    if (is_word(name, "eval")) {
        return unwrap(asked, next);
    }
    name.size = name.size < LONGEST_QUOTE ? name.size : LONGEST_QUOTE;
    refuse(asked, "ERR unknown command '%s'; COMMAND LIST names those that tagkv has",
           excerpt_of(name).text);
    return NULL;
}

/* The library would refuse them too, but might spoil everyone's transaction in doing so. */
static bool keys_fit(const call *asked)
{
    key_range keys = asked->verb->keys;
    size_t last = keys.last < 0 ? asked->count - 1 : (size_t)keys.last;
    for (size_t i = (size_t)keys.first; i > 0 && i <= last; i += (size_t)keys.step) {
        if (asked->arguments[i].size > TAGKV_MAX_KEY_SIZE) {
            return false;
        }
    }
    return true;
}

bool verb_resolve(call *asked, request *next)
{
    asked->arguments = next->arguments;
    asked->count = next->count;
    const verb *found = asked->verb = find(asked, next);
    if (found == NULL) {
        return false;
    }
    size_t arity = (size_t)abs(found->arity);
    if (found->arity > 0 ? asked->count != arity : asked->count < arity) {
        refuse_arity(asked);
    } else if (asked->user == NULL && (found->flags & VERB_FOR_STRANGERS) == 0) {
        refuse(asked, "NOAUTH Authentication required.");
    } else if ((found->flags & VERB_FOR_OWNER) != 0 &&
               (asked->user == NULL || !asked->user->is_owner)) {
        refuse(asked, "NOPERM only the store's owner may run '%s'", found->name);
    } else if (!keys_fit(asked)) {
        refuse(asked, "ERR a key may have at most %d bytes", TAGKV_MAX_KEY_SIZE);
    } else {
        return true;
    }
    return false;
}
