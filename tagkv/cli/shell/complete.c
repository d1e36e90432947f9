#include "complete.h"

#include <unistd.h>

#include "formats/text.h"
#include "verbs.h"

enum {
    MOST_LISTED = 40
};

typedef struct search {
    tags_bytes typed;
    completion found;
} search;

static void narrow(buffer *common, tags_bytes candidate)
{
    const char *bytes = candidate.data;
    size_t size = 0;
    while (size < common->size && size < candidate.size && common->data[size] == bytes[size]) {
        size++;
    }
    /* Not to the middle of a character. */
    while (size > 0 && size < common->size && (common->data[size] & 0xc0) == 0x80) {
        size--;
    }
    common->size = size;
}

static void offer(search *query, tags_bytes candidate)
{
    completion *found = &query->found;
    if (candidate.size < query->typed.size ||
        !text_equals((tags_bytes){candidate.data, query->typed.size}, query->typed)) {
        return;
    }
    if (found->count++ == 0) {
        buffer_append(&found->common, candidate.data, candidate.size);
    }
    narrow(&found->common, candidate);
    if (found->count <= MOST_LISTED) {
        words_quote(&found->listing, candidate);
        buffer_append_string(&found->listing, "\n");
    } else if (found->count == MOST_LISTED + 1) {
        buffer_append_string(&found->listing, "...\n");
    }
}

static void offer_keys(search *query, tagkv_txn *txn)
{
    tagkv_cursor *cursor = NULL;
    tagkv_pair pair;
    tags_status status =
        tagkv_cursor_open(txn, &(tagkv_range){.prefix = query->typed}, false, &cursor);
    while (status == TAGS_OK && (status = tagkv_cursor_next(cursor, &pair)) == TAGS_OK) {
        offer(query, pair.key);
        /* What the first key shares with the last, it shares with all between them. */
        if (query->found.count > MOST_LISTED && tagkv_cursor_last(cursor, &pair) == TAGS_OK) {
            offer(query, pair.key);
        }
    }
    tagkv_cursor_close(cursor);
}

static tags_status offer_namespace(void *context, const tagkv_namespace *ns)
{
    offer(context, ns->name);
    return TAGS_OK;
}

static void offer_from_store(search *query, session *shell, bool namespaces)
{
    const invocation *call = shell->work.call;
    if (access(call->store, F_OK) != 0) {
        return;
    }
    invocation impatient = *call;
    impatient.wait_ms = 0;
    shell->work.call = &impatient;
    bool ok = session_begin_step(shell, STORE_READ);
    if (ok && namespaces && principal_named_by(call) == NULL) {
        (void)tagkv_list_namespaces(shell->work.owner, offer_namespace, query);
    } else if (ok && !namespaces) {
        offer_keys(query, &shell->work.txn);
    }
    session_end_step(shell, STORE_READ, ok);
    session_rest(shell);
    shell->work.call = call;
}

static void offer_all(search *query, session *shell, const words *line, size_t position)
{
    if (position == 0) {
        for (const verb *each = verbs; each->name != NULL; each++) {
            offer(query, text_of(each->name));
        }
        return;
    }
    const verb *chosen = verb_find(words_at(line, 0));
    if (chosen != NULL && position <= chosen->most_arguments &&
        (position == 1 || chosen->operand == KEY_OPERANDS)) {
        offer_from_store(query, shell, chosen->operand == NAMESPACE_OPERAND);
    }
}

completion complete(session *shell, tags_bytes text)
{
    words line = {0};
    search query = {.typed = text_of(""), .found.word_start = text.size};
    split_result result = words_split(&line, text);
    if (result == SPLIT_OK || result == SPLIT_OPEN_QUOTE) {
        size_t position = line.count;
        if (line.ends_in_word) {
            query.typed = words_at(&line, --position);
            query.found.word_start = line.last_start;
            query.found.typed_size = query.typed.size;
        }
        offer_all(&query, shell, &line, position);
    }
    words_free(&line);
    return query.found;
}

void completion_free(completion *found)
{
    buffer_free(&found->common);
    buffer_free(&found->listing);
}
