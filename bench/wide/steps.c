#include "wide/steps.h"

#include <stdlib.h>

#include "engines/pairs.h"
#include "harness/fail.h"
#include "harness/trial.h"

enum {
    SPOT_CHECKS = 1000
};

struct subject subject_open(const struct kv_engine *engine, const struct shape *shape,
                            uint32_t records, size_t capacity)
{
    struct subject subject = {
        .engine = engine,
        .shape = shape,
        .setup = {.records = records, .value_size = shape->typical_size},
        .versions = allocate(capacity, sizeof(uint32_t)),
        .steps = allocate(capacity, sizeof(struct step)),
    };
    /* Touches the pages, so that they are discounted. */
    explicit_bzero(subject.versions, capacity * sizeof(uint32_t));
    explicit_bzero(subject.steps, capacity * sizeof(struct step));
    trial_discount_memory();
    engine->open(trial_path(), &subject.setup);
    trial_warm_memory((uint64_t)records * 2 * shape->typical_size);
    return subject;
}

void subject_close(struct subject *subject)
{
    subject->engine->close();
    free(subject->steps);
    free(subject->versions);
}

void subject_chill(struct subject *subject)
{
    /* Replaying a log at the last opening would bring its records back into the cache. */
    subject->engine->close();
    subject->engine->open(trial_path(), &subject->setup);
    trial_settle();
    subject->engine->close();
    trial_drop_cache();
    subject->engine->open(trial_path(), &subject->setup);
}

static void plan(struct subject *subject, uint32_t record, uint32_t version)
{
    subject->versions[record] = version;
    subject->steps[subject->planned++] = (struct step){record, version};
}

void plan_get(struct subject *subject, uint32_t record)
{
    plan(subject, record, subject->versions[record]);
}

void plan_put(struct subject *subject, uint32_t record)
{
    plan(subject, record, subject->versions[record] + 1);
}

void plan_delete(struct subject *subject, uint32_t record)
{
    plan(subject, record, VERSION_ABSENT);
}

static void check(const struct subject *subject, uint32_t record, uint32_t version)
{
    char key[LONGEST_KEY];
    struct pair pair;
    shape_make(subject->shape, record, version, key, &pair);
    if (!subject->engine->check(&pair)) {
        fail("%s gave a wrong answer for record %u", subject->engine->name, record);
    }
}

struct sample run_gets(struct subject *subject)
{
    trial_settle();
    struct stopwatch start = stopwatch_start();
    for (size_t i = 0; i < subject->planned; i++) {
        check(subject, subject->steps[i].record, subject->steps[i].version);
    }
    struct sample sample = stopwatch_stop(start, subject->planned);
    subject->planned = 0;
    return sample;
}

static void write_batch(const struct subject *subject, const struct step *steps, size_t count)
{
    static char keys[WRITE_BATCH * LONGEST_KEY];
    static struct pair pairs[WRITE_BATCH];
    char *key = keys;
    for (size_t i = 0; i < count; i++) {
        shape_make(subject->shape, steps[i].record, steps[i].version, key, &pairs[i]);
        key += pair_key_size(&pairs[i]);
    }
    subject->engine->write_batch(pairs, count);
}

struct sample run_writes(struct subject *subject)
{
    size_t count = subject->planned;
    trial_settle();
    struct stopwatch start = stopwatch_start();
    for (size_t first = 0; first < count; first += WRITE_BATCH) {
        write_batch(subject, subject->steps + first,
                    count - first < WRITE_BATCH ? count - first : WRITE_BATCH);
    }
    subject->engine->sync();
    struct sample sample = stopwatch_stop(start, count);
    for (size_t i = 0; i < count; i += count / SPOT_CHECKS + 1) {
        uint32_t record = subject->steps[i].record;
        check(subject, record, subject->versions[record]);
    }
    subject->planned = 0;
    return sample;
}
