#include "commit/checkpoint.h"

#include "base/error.h"
#include "commit/record.h"

void checkpointer_init(struct checkpointer *checkpointer, struct header_file *header,
                       struct flusher *flusher)
{
    *checkpointer = (struct checkpointer){.header = header,
                                          .flusher = flusher,
                                          .lock = PTHREAD_MUTEX_INITIALIZER,
                                          .mark = header->now.checkpoint,
                                          .sequence = header->now.checkpoint.sequence,
                                          .version = STAMP_FIRST};
}

/* Once a record is applied it can never be given up, so it is first marked as durable. */
static tags_status write_lines(struct checkpointer *checkpointer, const struct point *point)
{
    if (point->mark.sequence == checkpointer->mark.sequence) {
        return TAGS_OK;
    }
    TRY(header_mark_durable(checkpointer->header, point->mark.sequence));
    TRY(record_replay(checkpointer->header->device, checkpointer->mark, &point->mark));
    return flusher_sync(checkpointer->flusher);
}

static tags_status record_point(struct checkpointer *checkpointer, const struct point *point,
                                bool end_leases)
{
    struct header *header = header_edit(checkpointer->header);
    header->checkpoint = point->mark;
    header->lease_count = end_leases ? 0 : header->lease_count;
    TRY(header_store(checkpointer->header));
    checkpointer->mark = point->mark;
    checkpointer->sequence = point->mark.sequence;
    checkpointer->version = point->version;
    return TAGS_OK;
}

tags_status checkpoint_run(struct checkpointer *checkpointer)
{
    pthread_mutex_lock(&checkpointer->lock);
    struct point point = flusher_durable(checkpointer->flusher);
    tags_status status = TAGS_OK;
    if (point.mark.sequence > checkpointer->mark.sequence) {
        status = write_lines(checkpointer, &point);
        status = status != TAGS_OK ? status : record_point(checkpointer, &point, false);
    }
    pthread_mutex_unlock(&checkpointer->lock);
    return status;
}

/* The chain starts from a random value, so no record left in the home segment can pass. */
static tags_status restart(struct checkpointer *checkpointer, bool end_leases)
{
    TRY(flusher_catch_up(checkpointer->flusher));
    struct point point = flusher_appended(checkpointer->flusher);
    TRY(write_lines(checkpointer, &point));
    point.mark.offset = HOME_OFFSET;
    point.mark.limit = HOME_OFFSET + HOME_BYTES;
    TRY(device_random(checkpointer->header->device, &point.mark.chain, sizeof point.mark.chain));
    TRY(record_point(checkpointer, &point, end_leases));
    flusher_advance(checkpointer->flusher, &point);
    return TAGS_OK;
}

tags_status checkpoint_restart(struct checkpointer *checkpointer, bool end_leases)
{
    pthread_mutex_lock(&checkpointer->lock);
    tags_status status = restart(checkpointer, end_leases);
    pthread_mutex_unlock(&checkpointer->lock);
    return status;
}
