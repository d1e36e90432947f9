#include "job.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <event2/event.h>

enum {
    MAX_PER_LINE = 4, /* of one principal's long commands, or of their or strangers' logins */
    MAX_REQUEST_BYTES = 64 << 10, /* since a job's copy of it is beyond the reach of shedding */
    STACK_BYTES = 8 << 20,
    PAUSE_NS = 200000
};

typedef struct job {
    job_pool *pool;
    client *peer;
    call asked; /* its user and purpose are the client's, which cannot change meanwhile */
    spool wire;
    request copy;
    replies out;
    tags_status status;
    pthread_t thread;
    atomic_bool is_done;
    TAILQ_ENTRY(job) link;
} job;

TAILQ_HEAD(job_list, job);

struct job_pool {
    struct job_list waiting;
    struct job_list running;
    int bell; /* rung by a job that is done */
    struct event *rung;
};

void job_pause(void)
{
    nanosleep(&(struct timespec){.tv_nsec = PAUSE_NS}, NULL);
}

static void *work(void *context)
{
    job *task = context;
    int bell = task->pool->bell;
    task->status = call_run(&task->asked, task->asked.verb->run);
    if (task->status != TAGS_OK) {
        reply_refund(&task->out); /* at once, so that the others may yet fit */
    }
    task->is_done = true;
    eventfd_write(bell, 1);
    return NULL;
}

static const char *principal_of(const job *task)
{
    return task->asked.user != NULL ? task->asked.user->principal : "";
}

/* Each principal has lines of their own, so that nobody waits for another tenant's work. */
static bool share_line(const job *one, const job *other)
{
    return one->asked.verb->kind == other->asked.verb->kind &&
           strcmp(principal_of(one), principal_of(other)) == 0;
}

static bool line_has_room(const job *task)
{
    size_t count = 0;
    for (job *other = TAILQ_FIRST(&task->pool->running); other; other = TAILQ_NEXT(other, link)) {
        count += share_line(task, other);
    }
    return count < (task->asked.verb->kind == VERB_GUEST ? MAX_GUESTS : MAX_PER_LINE);
}

static void discard(job *task)
{
    login_release(task->asked.next_user);
    request_free(&task->copy);
    spool_free(&task->wire);
    spool_free(&task->out.bytes);
    reply_refund(&task->out);
    free(task);
}

static void hand_over(spool *from, client *peer)
{
    spool *to = &peer->output.bytes;
    if (spool_size(to) == 0) {
        spool_free(to);
        *to = *from;
        *from = (spool){0};
    } else if (!spool_append(to, spool_from(from, 0).data, spool_size(from))) {
        client_drop(peer);
    }
}

static void finish(job *task)
{
    client *peer = task->peer;
    hand_over(&task->out.bytes, peer);
    client_count_bytes(peer);
    peer->has_job = false;
    if (task->status == TAGS_OK && task->asked.then != NULL) {
        task->asked.peer = peer;
        task->asked.out = &peer->output;
        call_run(&task->asked, task->asked.then);
    }
    client_wake(peer);
    discard(task);
}

static bool spawn(job *task)
{
    pthread_attr_t attributes;
    if (pthread_attr_init(&attributes) != 0) {
        return false;
    }
    bool started = pthread_attr_setstacksize(&attributes, STACK_BYTES) == 0 &&
                   pthread_create(&task->thread, &attributes, work, task) == 0;
    pthread_attr_destroy(&attributes);
    return started;
}

static void launch(job *task)
{
    if (!task->peer->is_dropped && spawn(task)) {
        TAILQ_INSERT_TAIL(&task->pool->running, task, link);
        return;
    }
    reply_begin(&task->out, task->asked.host->limits.reply_bytes);
    refuse(&task->asked, "ERR the server cannot start another thread");
    finish(task);
}

static void launch_successors(const job *ended)
{
    job_pool *pool = ended->pool;
    for (job *task = TAILQ_FIRST(&pool->waiting), *next = NULL; task != NULL; task = next) {
        next = TAILQ_NEXT(task, link);
        if (share_line(task, ended)) {
            if (!line_has_room(task)) {
                return;
            }
            TAILQ_REMOVE(&pool->waiting, task, link);
            launch(task);
        }
    }
}

static void on_bell(evutil_socket_t bell, short what, void *context)
{
    (void)what;
    job_pool *pool = context;
    eventfd_t rings = 0;
    eventfd_read(bell, &rings);
    for (job *task = TAILQ_FIRST(&pool->running), *next = NULL; task != NULL; task = next) {
        next = TAILQ_NEXT(task, link);
        if (task->is_done) {
            pthread_join(task->thread, NULL);
            TAILQ_REMOVE(&pool->running, task, link);
            launch_successors(task);
            finish(task);
        }
    }
}

static tags_status enqueue(call *asked, tags_bytes wire)
{
    if (wire.size > MAX_REQUEST_BYTES && asked->verb->kind != VERB_GUEST) {
        return tags_fail(TAGS_LIMIT, "a request for '%s' may have at most %d bytes",
                         asked->verb->name, MAX_REQUEST_BYTES);
    }
    job *task = calloc(1, sizeof *task);
    if (task == NULL) {
        return TAGS_NO_MEMORY;
    }
    request_limits limits = client_limits(asked->peer);
    request_progress progress = {0};
    if (!spool_append(&task->wire, wire.data, wire.size) ||
        request_read(&task->copy, spool_from(&task->wire, 0), &limits, &progress) !=
            REQUEST_WHOLE) {
        discard(task);
        return TAGS_NO_MEMORY;
    }
    task->pool = asked->host->jobs;
    task->peer = asked->peer;
    task->peer->has_job = true;
    task->out.is_resp3 = asked->out->is_resp3;
    task->out.budget = &asked->host->job_replies;
    task->asked = *asked;
    task->asked.arguments = task->copy.arguments;
    task->asked.out = &task->out;
    task->asked.peer = NULL;
    task->asked.socket = task->peer->is_trusted ? task->peer->socket : -1;
    if (line_has_room(task)) {
        launch(task);
    } else {
        TAILQ_INSERT_TAIL(&task->pool->waiting, task, link);
    }
    return TAGS_OK;
}

void job_start(call *asked, tags_bytes wire)
{
    tags_status status = enqueue(asked, wire);
    if (status != TAGS_OK) {
        refuse_for(asked, spool_size(&asked->out->bytes), status);
    }
}

job_pool *job_pool_create(server *host)
{
    job_pool *pool = calloc(1, sizeof *pool);
    if (pool == NULL) {
        return NULL;
    }
    /* They cannot be shed, and so must leave room for the clients that can. */
    host->job_replies.most = host->limits.buffer_bytes / 2;
    TAILQ_INIT(&pool->waiting);
    TAILQ_INIT(&pool->running);
    pool->bell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    pool->rung = event_new(host->events, pool->bell, EV_READ | EV_PERSIST, on_bell, pool);
    if (pool->bell < 0 || pool->rung == NULL || event_add(pool->rung, NULL) != 0) {
        job_pool_free(pool);
        return NULL;
    }
    return pool;
}

void job_pool_free(job_pool *pool)
{
    if (pool == NULL) {
        return;
    }
    if (pool->rung != NULL) {
        event_free(pool->rung);
    }
    if (pool->bell >= 0) {
        close(pool->bell);
    }
    free(pool);
}
