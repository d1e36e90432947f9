#include "commit/flush.h"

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

tags_status flusher_wait(struct flusher *flusher, uint64_t ticket)
{
    struct device *device = flusher->pager->device;
    pthread_mutex_lock(&flusher->lock);
    while (flusher->finished < ticket && device->error == 0) {
        if (flusher->started > flusher->finished) {
            pthread_cond_wait(&flusher->changed, &flusher->lock);
            continue;
        }
        struct point covered = flusher->appended;
        flusher->started++;
        pthread_mutex_unlock(&flusher->lock);
        tags_status status = device_sync(device);
        pthread_mutex_lock(&flusher->lock);
        if (status == TAGS_OK) {
            flusher->durable = covered;
            flusher->finished++;
            publish(flusher);
        } else {
            flusher->started--;
        }
        pthread_cond_broadcast(&flusher->changed);
    }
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
