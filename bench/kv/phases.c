#include "kv/phases.h"

#include <pthread.h>
#include <stdlib.h>

#include "engines/pairs.h"
#include "harness/fail.h"
#include "harness/trial.h"

enum {
    SPOT_CHECKS = 1000
};

/* The part of the order that one thread takes. */
struct share {
    const struct dataset *data;
    uint32_t begin;
    uint32_t end;
};

struct dataset dataset_open(const struct kv_engine *engine, uint32_t records, bool durable)
{
    struct dataset data = {.engine = engine, .records = records, .version = VERSION_ABSENT};
    data.order = allocate(records, sizeof *data.order);
    random_order(data.order, records, 0); /* touches the pages, so that they are discounted */
    trial_discount_memory();
    engine->open(trial_path(),
                 &(struct setup){.records = records, .value_size = VALUE_SIZE, .durable = durable});
    return data;
}

void dataset_close(struct dataset *data)
{
    data->engine->close();
    free(data->order);
}

/*
 * Each phase has an order of its own. In the order of the latest write, a store that appends
 * would be read sequentially. The seed does not depend on which other phases ran.
 */
static struct stopwatch begin_phase(struct dataset *data, char phase)
{
    random_order(data->order, data->records,
                 scramble((uint64_t)data->version << 8 | (uint8_t)phase));
    trial_settle();
    if ((phase == 'w' || phase == 'p') && data->version == VERSION_FIRST) {
        trial_warm_memory((uint64_t)data->records * 2 * (KEY_SIZE + VALUE_SIZE));
    }
    return stopwatch_start();
}

static void check_record(const struct dataset *data, uint32_t record, uint32_t version)
{
    struct pair pair;
    pair_make(&pair, record, version);
    if (!data->engine->check(&pair)) {
        fail("%s gave a wrong answer for key %.*s", data->engine->name, KEY_SIZE, pair.key);
    }
}

static struct sample end_writing_phase(const struct dataset *data, struct stopwatch start)
{
    data->engine->sync();
    struct sample sample = stopwatch_stop(start, data->records);
    for (uint32_t record = 0; record < data->records; record += data->records / SPOT_CHECKS + 1) {
        check_record(data, record, data->version);
    }
    return sample;
}

static size_t fill_batch(const struct dataset *data, uint32_t first, struct pair *pairs,
                         size_t capacity)
{
    size_t count = data->records - first < capacity ? data->records - first : capacity;
    for (size_t i = 0; i < count; i++) {
        pair_make(&pairs[i], data->order[first + i], data->version);
    }
    return count;
}

static void run_shares(const struct dataset *data, unsigned threads, void *(*work)(void *share))
{
    struct share shares[MAX_THREADS];
    pthread_t helpers[MAX_THREADS];
    uint64_t records = data->records;
    for (unsigned i = 0; i < threads; i++) {
        shares[i] = (struct share){data, (uint32_t)(records * i / threads),
                                   (uint32_t)(records * (i + 1) / threads)};
        if (i == threads - 1) {
            work(&shares[i]);
        } else if (pthread_create(&helpers[i], NULL, work, &shares[i]) != 0) {
            fail("cannot start a thread");
        }
    }
    for (unsigned i = 0; i + 1 < threads; i++) {
        pthread_join(helpers[i], NULL);
    }
}

struct sample phase_write(struct dataset *data, uint32_t version)
{
    struct pair pairs[WRITE_BATCH];
    data->version = version;
    data->slowest_batch = 0;
    struct stopwatch start = begin_phase(data, 'w');
    for (uint32_t first = 0; first < data->records; first += WRITE_BATCH) {
        size_t count = fill_batch(data, first, pairs, WRITE_BATCH);
        double before = wall_seconds();
        data->engine->write_batch(pairs, count);
        double seconds = wall_seconds() - before;
        if (seconds > data->slowest_batch) {
            data->slowest_batch = seconds;
        }
    }
    return end_writing_phase(data, start);
}

static void *put_share(void *argument)
{
    const struct share *share = argument;
    for (uint32_t i = share->begin; i < share->end; i++) {
        struct pair pair;
        pair_make(&pair, share->data->order[i], share->data->version);
        share->data->engine->put(&pair);
    }
    return NULL;
}

struct sample phase_put(struct dataset *data, unsigned threads)
{
    data->version = VERSION_FIRST;
    struct stopwatch start = begin_phase(data, 'p');
    run_shares(data, threads, put_share);
    return end_writing_phase(data, start);
}

static void *get_share(void *argument)
{
    const struct share *share = argument;
    for (uint32_t i = share->begin; i < share->end; i++) {
        check_record(share->data, share->data->order[i], share->data->version);
    }
    return NULL;
}

struct sample phase_get(struct dataset *data, unsigned threads)
{
    struct stopwatch start = begin_phase(data, threads == 1 ? 'g' : 't');
    run_shares(data, threads, get_share);
    return stopwatch_stop(start, data->records);
}

struct sample phase_get_missing(struct dataset *data)
{
    struct stopwatch start = begin_phase(data, 'm');
    for (uint32_t i = 0; i < data->records; i++) {
        check_record(data, data->records + data->order[i], VERSION_ABSENT);
    }
    return stopwatch_stop(start, data->records);
}

static bool check_batch(const struct kv_engine *engine, const struct pair *pairs, size_t count)
{
    if (engine->check_batch != NULL) {
        return engine->check_batch(pairs, count);
    }
    for (size_t i = 0; i < count; i++) {
        if (!engine->check(&pairs[i])) {
            return false;
        }
    }
    return true;
}

struct sample phase_get_batch(struct dataset *data)
{
    struct pair pairs[READ_BATCH];
    struct stopwatch start = begin_phase(data, 'b');
    for (uint32_t first = 0; first < data->records; first += READ_BATCH) {
        if (!check_batch(data->engine, pairs, fill_batch(data, first, pairs, READ_BATCH))) {
            fail("%s gave a wrong answer in a batch", data->engine->name);
        }
    }
    return stopwatch_stop(start, data->records);
}
