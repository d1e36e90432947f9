#include "commit/flush.h"

#include "base/clock.h"

#include <sched.h>

#define GATHER_US 200

void flusher_init(struct flusher *flusher, struct pager *pager, bool relaxed,
                  const struct journal_mark *mark)
{
    *flusher = (struct flusher){.pager = pager,
                                .relaxed = relaxed,
                                .lock = PTHREAD_MUTEX_INITIALIZER,
                                .changed = PTHREAD_COND_INITIALIZER,
                                .appended = {*mark, STAMP_FIRST},
                                .durable = {*mark, STAMP_FIRST}};
}

/* Groups that wrote no record, such as aborted ones, need no sync to be seen. */
static void publish(struct flusher *flusher)
{
    bool all =
        flusher->relaxed || flusher->appended.mark.sequence == flusher->durable.mark.sequence;
    _Atomic uint64_t *published = &flusher->pager->readers.published;
    uint64_t version = all ? flusher->appended.version : flusher->durable.version;
    if (version > *published) { /* a slow sync may end after later such groups were published */
        atomic_store_explicit(published, version, memory_order_release);
    }
}

uint64_t flusher_advance(struct flusher *flusher, const struct point *point)
{
    pthread_mutex_lock(&flusher->lock);
    flusher->appended = *point;
    if (flusher->relaxed || point->mark.sequence == flusher->durable.mark.sequence) {
        publish(flusher);
    }
    uint64_t ticket = flusher->started + (point->version != flusher->durable.version);
    pthread_mutex_unlock(&flusher->lock);
    return ticket;
}

/*
 * The threads that the last sync released are about to commit again. Without a moment's wait they
 * would miss this sync, and each sync would carry only half of the threads.
 */
static void gather_crowd(struct flusher *flusher)
{
    uint64_t deadline = flusher->queued < flusher->crowd ? clock_us() + GATHER_US : 0;
    while (flusher->queued < flusher->crowd && clock_us() < deadline) {
        pthread_mutex_unlock(&flusher->lock);
        sched_yield();
        pthread_mutex_lock(&flusher->lock);
    }
}

static void lead_sync(struct flusher *flusher)
{
    flusher->leading = true;
    gather_crowd(flusher);
    struct point covered = flusher->appended;
    flusher->started++;
    flusher->queued = 0;
    pthread_mutex_unlock(&flusher->lock);
    tags_status status = device_sync(flusher->pager->device);
    pthread_mutex_lock(&flusher->lock);
    if (status == TAGS_OK) {
        flusher->durable = covered;
        flusher->finished++;
        publish(flusher);
    }
    flusher->crowd = flusher->waiting;
    flusher->leading = false;
    pthread_cond_broadcast(&flusher->changed);
}

tags_status flusher_wait(struct flusher *flusher, uint64_t ticket)
{
    struct device *device = flusher->pager->device;
    pthread_mutex_lock(&flusher->lock);
    flusher->waiting++;
    flusher->queued += ticket > flusher->started;
    while (flusher->finished < ticket && device->error == 0) {
        if (flusher->leading) {
            pthread_cond_wait(&flusher->changed, &flusher->lock);
        } else {
            lead_sync(flusher);
        }
    }
    flusher->waiting--;
    bool done = flusher->finished >= ticket;
    pthread_mutex_unlock(&flusher->lock);
    return done ? TAGS_OK : device_health(device);
}

tags_status flusher_sync(struct flusher *flusher)
{
    return flusher_wait(flusher, flusher->started + 1);
}

tags_status flusher_catch_up(struct flusher *flusher)
{
    pthread_mutex_lock(&flusher->lock);
    bool behind =
        flusher->appended.version != flusher->durable.version || flusher->owed > flusher->finished;
    pthread_mutex_unlock(&flusher->lock);
    return behind ? flusher_sync(flusher) : device_health(flusher->pager->device);
}

static struct point copy_point(struct flusher *flusher, const struct point *point)
{
    pthread_mutex_lock(&flusher->lock);
    struct point copy = *point;
    pthread_mutex_unlock(&flusher->lock);
    return copy;
}

struct point flusher_appended(struct flusher *flusher)
{
    return copy_point(flusher, &flusher->appended);
}

struct point flusher_durable(struct flusher *flusher)
{
    return copy_point(flusher, &flusher->durable);
}
