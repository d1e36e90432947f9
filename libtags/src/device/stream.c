#include "device/stream.h"

#include "base/bits.h"
#include "base/thread.h"
#include "device/device.h"

#include <fcntl.h>

#define SHORTEST_RUN_BYTES (2 * FOLIO_BYTES)
#define AHEAD_BYTES (2 * FOLIO_BYTES)

/* Returns false when it is time to stop. */
static bool take_work(struct stream *stream, struct stream_work *work)
{
    pthread_mutex_lock(&stream->lock);
    while (stream->work.to_write.end == 0 && !stream->stopping) {
        pthread_cond_wait(&stream->wake, &stream->lock);
    }
    *work = stream->work;
    stream->work = (struct stream_work){0};
    bool go_on = !stream->stopping;
    pthread_mutex_unlock(&stream->lock);
    return go_on;
}

static void *run(void *argument)
{
    struct device *device = argument;
    for (struct stream_work work; take_work(&device->stream, &work);) {
        device_make_writable(device, work.to_dirty);
        /* This does not wait, and so leaves any error for fdatasync to find. */
        sync_file_range(device->fd, (off_t)work.to_write.start,
                        (off_t)(work.to_write.end - work.to_write.start), SYNC_FILE_RANGE_WRITE);
    }
    return NULL;
}

static bool start(struct device *device)
{
    struct stream *stream = &device->stream;
    stream->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    stream->wake = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
    stream->running = thread_start(&stream->thread, run, device) == 0;
    return stream->running;
}

/* New work replaces any that the thread has not begun, unless it carries that on. */
static void post_work(struct device *device, struct stream_work work)
{
    struct stream *stream = &device->stream;
    if (!stream->running && !start(device)) {
        return;
    }
    pthread_mutex_lock(&stream->lock);
    if (stream->work.to_write.end == work.to_write.start) {
        work.to_write.start = stream->work.to_write.start;
    }
    stream->work = work;
    pthread_mutex_unlock(&stream->lock);
    pthread_cond_signal(&stream->wake);
}

/* The folios after that of `offset`, unless a fault there could take back the blocks of a hole. */
static struct range ahead_of(const struct device *device, uint64_t offset)
{
    uint64_t start = round_up(offset + 1, FOLIO_BYTES);
    struct range ahead = {start, min_u64(start + AHEAD_BYTES, device_size(device))};
    return ahead.start < ahead.end && !device_may_have_holes(device, ahead) ? ahead
                                                                            : (struct range){0};
}

void stream_add(struct device *device, struct range node)
{
    struct stream *stream = &device->stream;
    uint64_t first = node.start == stream->run.end ? stream->run.start : node.start;
    stream->run = (struct range){first, node.end};
    struct range full = {
        max_u64(round_up(first, FOLIO_BYTES), node.start - node.start % FOLIO_BYTES),
        node.end - node.end % FOLIO_BYTES};
    if (full.start < full.end && node.end - first >= SHORTEST_RUN_BYTES) {
        post_work(device,
                  (struct stream_work){.to_dirty = ahead_of(device, node.end), .to_write = full});
    }
}

void stream_stop(struct stream *stream)
{
    if (!stream->running) {
        return;
    }
    pthread_mutex_lock(&stream->lock);
    stream->stopping = true;
    pthread_mutex_unlock(&stream->lock);
    pthread_cond_signal(&stream->wake);
    pthread_join(stream->thread, NULL);
    stream->running = false;
}
