/*
 * All clients share one transaction, and so one sync. It is a snapshot until someone writes. No
 * reply is sent before it has ended, so none can tell of a change that is not durable.
 *
 * If it fails, as on a full disk, nobody knows whose fault that was. So every client that used it
 * is taken back to where it stood, which is possible because its requests are still in its input,
 * and runs again *carefully*: each command in a transaction of its own.
 */
#include "turn.h"

#include <stdlib.h>

#include "batch.h"
#include "cli/report.h"
#include "job.h"
#include "verbs/multi.h"
#include "verbs/table.h"

enum {
    TURN_US = 10000, /* shared among the clients; each runs one command or batch at least */
    HOG_US = 2 * TURN_US,
    WRITER_WAIT_MS = 1
};

typedef enum holding {
    HOLDS_NOTHING,
    HOLDS_SNAPSHOT,
    HOLDS_WRITER
} holding;

struct turn {
    server *host;
    uint64_t began_us;
    uint64_t share_us;
    bool is_careful;
    bool is_spoiled;
    bool is_held_up; /* another thread has the writer's turn */

    holding holds;
    tagkv_txn txn;
    tagkv_txn view;
    const client *viewer;

    client *hog; /* the first client that took over HOG_US in this turn, or NULL */

    request next;
    batch run;
};

turn *turn_create(server *host)
{
    turn *now = calloc(1, sizeof *now);
    if (now != NULL) {
        now->host = host;
    }
    return now;
}

void turn_free(turn *now)
{
    if (now != NULL) {
        request_free(&now->next);
        request_free(&now->run.ahead);
        free(now);
    }
}

/* ---- The transaction ---- */

static tags_status note_failure(turn *now, tags_status status)
{
    if (status == TAGS_IO && !now->host->has_failed) {
        now->host->has_failed = true;
        report("%s; stopping", tags_message());
    }
    return status;
}

static tags_status end_transaction(turn *now, bool keep)
{
    tags_status status = TAGS_OK;
    if (now->holds == HOLDS_WRITER && keep) {
        now->host->commits++;
        status = note_failure(now, tagkv_commit(&now->txn));
    } else if (now->holds != HOLDS_NOTHING) {
        tagkv_abort(&now->txn);
    }
    if (now->holds == HOLDS_WRITER) {
        watch_end_transaction(now->host->watches, keep && status == TAGS_OK);
    }
    now->holds = HOLDS_NOTHING;
    now->viewer = NULL;
    return status;
}

/* TAGS_BUSY if the client is to try again in the next turn. */
static tags_status begin_transaction(turn *now, bool writes)
{
    server *host = now->host;
    /* A strict log seals a writer's reads with its commit, but syncs for each of a snapshot's. */
    holding needed = writes || host->audits_strictly ? HOLDS_WRITER : HOLDS_SNAPSHOT;
    if (now->holds >= needed) {
        return TAGS_OK;
    }
    if (host->has_failed) {
        return tags_fail(TAGS_IO, "the store's device has failed");
    }
    if (needed == HOLDS_WRITER && now->is_held_up) {
        return TAGS_BUSY;
    }
    end_transaction(now, true);
    tags_status status = needed == HOLDS_WRITER
                             ? tagkv_begin_within(host->owner, WRITER_WAIT_MS, &now->txn)
                             : tagkv_begin_read(host->owner, &now->txn);
    now->is_held_up |= status == TAGS_BUSY;
    now->holds = status == TAGS_OK ? needed : HOLDS_NOTHING;
    return note_failure(now, status);
}

static tags_status join(turn *now, call *asked, bool writes)
{
    client *peer = asked->peer;
    TRY(begin_transaction(now, writes));
    if (!peer->has_joined) {
        peer->has_joined = true;
        peer->joined_at = peer->at;
        peer->joined_output = spool_size(&peer->output.bytes);
    }
    asked->txn = &now->view;
    if (now->viewer != peer) {
        now->viewer = NULL;
        TRY(login_join(peer->user, &now->txn, peer->purpose, &now->view));
        now->viewer = peer;
    }
    return TAGS_OK;
}

static void leave(turn *now, tags_status status)
{
    if (now->holds == HOLDS_NOTHING) {
        return;
    }
    tagkv_txn_release(&now->txn);
    if (spoils_transaction(status) && now->holds == HOLDS_WRITER && !now->is_careful) {
        now->is_spoiled = true;
    } else if (spoils_transaction(status)) {
        end_transaction(now, false);
    }
}

/* ---- Requests. Each of these returns false if the client's turn is over. ---- */

static bool run_in_transaction(turn *now, call *asked)
{
    client *peer = asked->peer;
    verb_kind kind = asked->verb->kind;
    size_t start = spool_size(&peer->output.bytes);
    tags_status status =
        join(now, asked, kind == VERB_WRITES || (kind == VERB_EXEC && peer->at.multi.writes));
    if (status == TAGS_BUSY) {
        return false;
    }
    if (status == TAGS_OK) {
        leave(now, call_run(asked, asked->verb->run));
        status = now->is_careful ? end_transaction(now, true) : TAGS_OK;
    }
    if (status != TAGS_OK) {
        refuse_for(asked, start, status);
    }
    if (kind == VERB_EXEC && peer->at.multi.is_open) {
        multi_end(peer);
    }
    return true;
}

static bool run_verb(turn *now, call *asked)
{
    client *peer = asked->peer;
    const verb *chosen = asked->verb;
    if (peer->at.multi.is_open && (chosen->flags & VERB_NOT_QUEUED) == 0) {
        multi_enqueue(asked, now->next.size);
        return true;
    }
    if (chosen->kind == VERB_READS || chosen->kind == VERB_WRITES || chosen->kind == VERB_EXEC) {
        return run_in_transaction(now, asked);
    }
    if (chosen->kind != VERB_PLAIN && peer->has_joined) {
        return false;
    }
    if (chosen->kind == VERB_PLAIN || chosen->kind == VERB_SESSION) {
        call_run(asked, chosen->run);
    } else {
        job_start(asked,
                  (tags_bytes){spool_from(&peer->input, peer->at.offset).data, now->next.size});
    }
    return true;
}

static bool run_request(turn *now, call *asked)
{
    client *peer = asked->peer;
    bool was_queueing = peer->at.multi.is_open;
    if (now->next.count == 0) {
        /* An empty line asks nothing. */
    } else if (!verb_resolve(asked, &now->next)) {
        multi_note_refusal(asked);
    } else if (!run_verb(now, asked)) {
        return false;
    }
    peer->at.offset += now->next.size;
    multi_note_position(peer, was_queueing);
    now->host->commands++;
    return true;
}

/* Requests before the offset *singly_until are not batched, since that has been tried. */
static bool run_next(turn *now, client *peer, size_t *singly_until)
{
    call asked = {.out = &peer->output,
                  .host = now->host,
                  .peer = peer,
                  .user = peer->user,
                  .purpose = peer->purpose};
    request_limits limits = client_limits(peer);
    request_result result = request_read(&now->next, spool_from(&peer->input, peer->at.offset),
                                         &limits, &peer->progress);
    reply_begin(asked.out, now->host->limits.reply_bytes);
    if (result == REQUEST_MALFORMED) {
        refuse(&asked, "ERR Protocol error: %s", now->next.problem);
        peer->at.is_closing = true;
    }
    if (result != REQUEST_WHOLE) {
        peer->is_starved = true;
        return false;
    }
    if (peer->user == NULL || peer->at.multi.is_open || peer->at.offset < *singly_until ||
        !batch_gather(&now->run, peer, &now->next)) {
        return run_request(now, &asked);
    }
    size_t end = now->run.ends[now->run.count - 1];
    tags_status status = join(now, &asked, now->run.writes);
    if (status == TAGS_OK) {
        status = batch_serve(&now->run, &asked);
        leave(now, status);
    }
    *singly_until = status == TAGS_OK ? 0 : end;
    return status != TAGS_BUSY;
}

/* ---- Clients ---- */

static void serve(turn *now, client *peer)
{
    peer->served_us = now->began_us;
    size_t singly_until = now->is_careful ? SIZE_MAX : 0;
    uint64_t deadline_us = 0;
    while (!peer->is_starved && !now->is_spoiled && client_may_run(peer) &&
           run_next(now, peer, &singly_until)) {
        peer->is_starved = peer->at.offset == spool_size(&peer->input);
        peer->is_dropped |= peer->output.status != TAGS_OK; /* not even an error would fit */
        if (peer->is_starved) {
            break;
        }
        uint64_t now_us = monotonic_us();
        deadline_us = deadline_us != 0 ? deadline_us : now_us + now->share_us;
        if (now_us >= deadline_us) {
            break;
        }
    }
    client_count_bytes(peer);
}

static void take_back(client *peer)
{
    peer->at = peer->joined_at;
    peer->progress = (request_progress){0};
    peer->is_starved = false;
    reply_retract(&peer->output, peer->joined_output);
    watch_rewind(&peer->watches, peer->at.watching);
}

static bool share_principal(const client *one, const client *other)
{
    return one->user != NULL && other->user != NULL &&
           strcmp(one->user->principal, other->user->principal) == 0;
}

/*
 * Serves the first `count` ready clients, or fewer if their replies fill the memory allowed.
 * A principal gets no more time by having more connections: once one is a hog, their others wait
 * for the next turn. A second hog ends the turn.
 */
static size_t serve_all(turn *now, size_t count)
{
    server *host = now->host;
    client *peer = TAILQ_FIRST(&host->ready);
    size_t served = 0;
    uint64_t clock_us = monotonic_us();
    bool is_over = false;
    do {
        if (now->is_careful) {
            serve(now, peer);
        } else if (now->hog == NULL || !share_principal(peer, now->hog)) {
            serve(now, peer);
            uint64_t began_us = clock_us;
            clock_us = monotonic_us();
            if (clock_us - began_us > HOG_US) {
                is_over = now->hog != NULL;
                now->hog = is_over ? now->hog : peer;
            }
        }
        peer = TAILQ_NEXT(peer, among_ready);
    } while (++served < count && !is_over && !clients_hold_too_much(host));
    return served;
}

static void serve_again(turn *now, size_t count)
{
    client *peer = TAILQ_FIRST(&now->host->ready);
    for (size_t i = 0; i < count; i++, peer = TAILQ_NEXT(peer, among_ready)) {
        if (peer->has_joined) {
            take_back(peer);
        }
    }
    now->is_spoiled = false;
    now->is_careful = true;
    serve_all(now, count);
    end_transaction(now, false);
    now->is_careful = false;
}

/* The hog comes last, and so stands behind those who have waited for it. */
static void settle_all(turn *now, size_t count)
{
    client *next = TAILQ_FIRST(&now->host->ready);
    for (size_t i = 0; i < count; i++) {
        client *peer = next;
        next = TAILQ_NEXT(peer, among_ready);
        if (peer != now->hog) {
            client_settle(peer);
        }
    }
    if (now->hog != NULL) {
        client_settle(now->hog);
        now->hog = NULL;
    }
}

void turn_take(turn *now)
{
    server *host = now->host;
    size_t count = 0;
    for (client *peer = TAILQ_FIRST(&host->ready); peer; peer = TAILQ_NEXT(peer, among_ready)) {
        count++;
    }
    if (count == 0) {
        return;
    }
    now->began_us = monotonic_us();
    now->share_us = TURN_US / count;
    now->is_held_up = false;
    count = serve_all(now, count);
    if (end_transaction(now, !now->is_spoiled) != TAGS_OK || now->is_spoiled) {
        serve_again(now, count);
    }
    atomic_store_explicit(&host->is_held_up, now->is_held_up, memory_order_relaxed);
    request_rest(&now->next);
    request_rest(&now->run.ahead);
    settle_all(now, count);
    clients_shed(host);
}
