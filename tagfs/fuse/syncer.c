#include "fuse/syncer.h"

#include "fuse/volume.h"

#include <errno.h>
#include <stdlib.h>

#define OVERTAKING_REQUESTS 16 /* the kernel allows 8 */

struct waiter {
    fuse_req_t request;
    struct waiter *next;
};

/* Returns NULL when it is time to stop. */
static struct waiter *take_waiters(struct syncer *syncer)
{
    pthread_mutex_lock(&syncer->lock);
    while (syncer->waiters == NULL && !syncer->stopping) {
        pthread_cond_wait(&syncer->wake, &syncer->lock);
    }
    struct waiter *waiters = syncer->waiters;
    syncer->waiters = NULL;
    pthread_mutex_unlock(&syncer->lock);
    return waiters;
}

static void *run(void *argument)
{
    struct syncer *syncer = argument;
    for (struct waiter *waiter; (waiter = take_waiters(syncer)) != NULL;) {
        int error = fs_sync(syncer->fs);
        while (waiter != NULL) {
            struct waiter *next = waiter->next;
            reply_status(waiter->request, error);
            free(waiter);
            waiter = next;
        }
    }
    return NULL;
}

int syncer_start(struct syncer *syncer, struct fs *fs)
{
    *syncer = (struct syncer){
        .fs = fs, .lock = PTHREAD_MUTEX_INITIALIZER, .wake = PTHREAD_COND_INITIALIZER};
    return pthread_create(&syncer->thread, NULL, run, syncer);
}

void syncer_add(struct syncer *syncer, fuse_req_t request)
{
    struct waiter *waiter = malloc(sizeof *waiter);
    if (waiter == NULL) {
        reply_status(request, ENOMEM);
        return;
    }
    *waiter = (struct waiter){request, syncer->held};
    syncer->held = waiter;
    syncer->held_for = 0;
}

void syncer_tick(struct syncer *syncer, bool drained)
{
    if (syncer->held == NULL || (!drained && ++syncer->held_for <= OVERTAKING_REQUESTS)) {
        return;
    }
    pthread_mutex_lock(&syncer->lock);
    while (syncer->held != NULL) {
        struct waiter *waiter = syncer->held;
        syncer->held = waiter->next;
        waiter->next = syncer->waiters;
        syncer->waiters = waiter;
    }
    pthread_mutex_unlock(&syncer->lock);
    pthread_cond_signal(&syncer->wake);
}

void syncer_stop(struct syncer *syncer)
{
    syncer_tick(syncer, true);
    pthread_mutex_lock(&syncer->lock);
    syncer->stopping = true;
    pthread_mutex_unlock(&syncer->lock);
    pthread_cond_signal(&syncer->wake);
    pthread_join(syncer->thread, NULL);
}
