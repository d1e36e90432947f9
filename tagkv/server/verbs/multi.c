/* MULTI, EXEC and WATCH. */
#include "verbs/multi.h"

#include "verbs/table.h"

enum {
    OWNER_EXECS = 8 /* times as long as a tenant's may the owner's take */
};

static bool is_too_long(const client *peer, size_t more)
{
    return peer->at.offset + more - peer->at.multi.start > peer->host->limits.request_bytes;
}

void multi_enqueue(call *asked, size_t size)
{
    queue *multi = &asked->peer->at.multi;
    const verb *queued = asked->verb;
    if (queued->kind >= VERB_SESSION && (queued->flags & VERB_ALSO_IN_EXEC) == 0) {
        multi->is_refused = true;
        refuse(asked, "ERR Command not allowed inside a transaction");
    } else if (!multi->is_refused && is_too_long(asked->peer, size)) {
        multi->is_refused = true;
        refuse(asked, "ERR a transaction may have at most %zu bytes",
               asked->host->limits.request_bytes);
    } else {
        multi->count++;
        multi->writes |= queued->kind == VERB_WRITES || (queued->flags & VERB_CHANGES) != 0;
        reply_status(asked->out, "QUEUED");
    }
}

void multi_note_position(client *peer, bool was_open)
{
    queue *multi = &peer->at.multi;
    if (multi->is_open && !was_open) {
        multi->start = peer->at.offset;
    } else if (multi->is_open && is_too_long(peer, 0)) {
        multi->is_refused =
            true; /* by requests that are not queued, yet lie among those that are */
    }
}

void multi_end(client *peer)
{
    peer->at.multi = (queue){0};
    watch_forget(&peer->at.watching);
}

void multi_note_refusal(const call *asked)
{
    queue *multi = &asked->peer->at.multi;
    if (asked->verb != NULL && asked->verb->kind == VERB_EXEC) {
        multi_end(asked->peer);
    }
    multi->is_refused = multi->is_open;
}

static tags_status run_multi(call *asked)
{
    if (asked->peer->at.multi.is_open) {
        return refuse(asked, "ERR MULTI calls can not be nested");
    }
    asked->peer->at.multi.is_open = true;
    return answer_ok(asked);
}

static tags_status run_discard(call *asked)
{
    if (!asked->peer->at.multi.is_open) {
        return refuse(asked, "ERR DISCARD without MULTI");
    }
    multi_end(asked->peer);
    return answer_ok(asked);
}

/* As in Redis, a command that is refused does not stop the others. */
static tags_status run_queued(call *asked, request *next)
{
    if (next->count == 0 || !verb_resolve(asked, next) ||
        (asked->verb->flags & VERB_NOT_QUEUED) != 0) {
        return TAGS_OK;
    }
    size_t start = spool_size(&asked->out->bytes);
    tags_status status = asked->verb->run(asked);
    TRY(asked->out->status);
    if (status != TAGS_OK && !spoils_transaction(status)) {
        size_t limit = asked->out->limit;
        refuse_for(asked, start, status);
        asked->out->limit = limit;
        status = TAGS_OK;
    }
    TRY(status);
    tagkv_txn_release(asked->txn);
    return call_check_time(asked);
}

static tags_status run_queue(const call *exec, tagkv_txn *txn)
{
    const client *peer = exec->peer;
    request_limits limits = client_limits(peer);
    call asked = *exec;
    asked.txn = txn;
    asked.deadline_us =
        monotonic_us() + asked.host->limits.exec_us * (asked.user->is_owner ? OWNER_EXECS : 1);
    reply_array(asked.out, peer->at.multi.count);
    request next = {0};
    tags_status status = tagkv_txn_set_purpose(txn, asked.purpose);
    for (size_t at = peer->at.multi.start; status == TAGS_OK && at < peer->at.offset;
         at += next.size) {
        request_result result =
            request_read(&next, spool_from(&peer->input, at), &limits, &(request_progress){0});
        status = result == REQUEST_WHOLE ? run_queued(&asked, &next) : TAGS_NO_MEMORY;
    }
    request_free(&next);
    return status;
}

/* The turn ends the queue, whatever happens here. */
static tags_status run_exec(call *asked)
{
    const client *peer = asked->peer;
    if (!peer->at.multi.is_open) {
        return refuse(asked, "ERR EXEC without MULTI");
    }
    if (peer->at.multi.is_refused) {
        return refuse(asked, "EXECABORT Transaction discarded because of previous errors.");
    }
    bool is_broken = false;
    TRY(watch_is_broken(&peer->watches, peer->at.watching, asked->txn, asked->purpose, &is_broken));
    if (is_broken) {
        reply_null_array(asked->out);
        return TAGS_OK;
    }
    if (!peer->at.multi.writes) {
        return run_queue(asked, asked->txn);
    }
    tagkv_txn savepoint;
    TRY(tagkv_txn_nest(asked->txn, &savepoint));
    tags_status status = run_queue(asked, &savepoint);
    if (status != TAGS_OK) {
        tagkv_abort(&savepoint);
        return status;
    }
    return tagkv_commit(&savepoint);
}

static tags_status run_watch(call *asked)
{
    client *peer = asked->peer;
    if (peer->at.multi.is_open) {
        return refuse(asked, "ERR WATCH inside MULTI is not allowed");
    }
    for (size_t i = 1; i < asked->count; i++) {
        TRY(watch_add(asked->host->watches, &peer->watches, &peer->at.watching, asked->user,
                      asked->txn, asked->arguments[i]));
        tagkv_txn_release(asked->txn);
    }
    return answer_ok(asked);
}

static tags_status run_unwatch(call *asked)
{
    watch_forget(&asked->peer->at.watching);
    return answer_ok(asked);
}

const verb multi_verbs[] = {
    {"multi", run_multi, 1, VERB_PLAIN, NO_KEYS, VERB_NOT_QUEUED},
    {"discard", run_discard, 1, VERB_PLAIN, NO_KEYS, VERB_NOT_QUEUED},
    {"exec", run_exec, 1, VERB_EXEC, NO_KEYS, VERB_NOT_QUEUED},
    {"watch", run_watch, -2, VERB_READS, ALL_KEYS, VERB_NOT_QUEUED},
    {"unwatch", run_unwatch, 1, VERB_PLAIN, NO_KEYS, 0},
    {0},
};
