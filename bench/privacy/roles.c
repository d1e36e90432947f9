#include "privacy/roles.h"

#include <stdlib.h>

#include "harness/fail.h"
#include "harness/options.h"
#include "harness/trial.h"
#include "privacy/plan.h"

/* An operation by purpose touches a 25th of the store, so the counts do not grow with it. */
static const struct role processor = {
    "processor", false, {[READ] = 20, [READ_BY_PURPOSE] = 40, [READ_BY_SUBJECT] = 40}};

static const struct role customer = {"customer",
                                     true,
                                     {[READ] = 20,
                                      [UPDATE] = 20,
                                      [DELETE] = 20,
                                      [LIST_BY_PURPOSE] = 10,
                                      [LIST_BY_SUBJECT] = 10,
                                      [AMEND_BY_PURPOSE] = 10,
                                      [AMEND_BY_SUBJECT] = 10}};

static const struct role controller = {
    "controller",
    false,
    {[INSERT] = 10, [DELETE] = 10, [AMEND_BY_PURPOSE] = 10, [AMEND_BY_SUBJECT] = 10}};

static const struct role regulator = {
    "regulator", true, {[LIST_BY_SUBJECT] = 2000, [READ_LOG] = 2000}};

static const struct records_engine *engine;
static uint64_t events_seen;

static void check_event(const char *subject, const char *key)
{
    events_seen++;
    if (key == NULL && subject == NULL) {
        return;
    }
    if (key == NULL || subject == NULL ||
        strcmp(subject, subject_name(subject_of(number_of_key(key)))) != 0) {
        fail("%s logged a key and a subject that do not go together", engine->name);
    }
}

static uint64_t perform(const struct operation *operation)
{
    const struct record *record = &operation->record;
    switch (operation->kind) {
    case INSERT:
        engine->insert(record, 1);
        return 0;
    case READ:
        return engine->read(record->pair.key);
    case UPDATE:
        engine->update(&record->pair);
        return 0;
    case DELETE:
        engine->remove(record->pair.key);
        return 0;
    case READ_BY_PURPOSE:
    case READ_BY_SUBJECT:
        return engine->find(operation->selection, true);
    case LIST_BY_PURPOSE:
    case LIST_BY_SUBJECT:
        return engine->find(operation->selection, false);
    case AMEND_BY_PURPOSE:
    case AMEND_BY_SUBJECT:
        return engine->set_objection(operation->selection, record->objection);
    case ERASE:
        return engine->erase(operation->selection.subject);
    default:
        events_seen = 0;
        engine->read_log((uint32_t)operation->answer, check_event);
        return events_seen;
    }
}

static struct sample play(const struct role *role)
{
    uint32_t count;
    struct operation *operations = plan_role(role, &count);
    trial_settle();
    struct stopwatch start = stopwatch_start();
    for (uint32_t i = 0; i < count; i++) {
        if (perform(&operations[i]) != operations[i].answer) {
            fail("%s gave a wrong answer to operation %u of %s", engine->name, i, role->name);
        }
    }
    engine->sync();
    struct sample sample = stopwatch_stop(start, count);
    free(operations);
    return sample;
}

/* Reads most of the store, which warms the caches and checks what the roles have left. */
static void read_all(void)
{
    play(&(struct role){"the check", false, {[READ_BY_PURPOSE] = PURPOSES}});
}

static void measure(const struct role *role)
{
    if (workload_wanted(role->name)) {
        record_rate(role->name, play(role));
    }
}

static void load(uint32_t records)
{
    for (uint32_t number = 0; number < records;) {
        static struct record batch[WRITE_BATCH];
        size_t count = 0;
        for (; count < WRITE_BATCH && number < records; number++) {
            batch[count++] = record_make(number, VERSION_FIRST, first_objection_of(number));
        }
        engine->insert(batch, count);
    }
    if (engine->loaded != NULL) {
        engine->loaded();
    }
    engine->sync();
}

/* The log must hold the longest read before the first. Each read of it adds an event. */
static void start_log(void)
{
    engine->start_log();
    for (uint32_t i = 0; i < LONGEST_LOG_READ; i++) {
        engine->read_log(1, check_event);
    }
    engine->sync();
}

void measure_roles(const struct records_engine *measured, uint32_t records)
{
    engine = measured;
    records_prepare(records);
    plan_start(records);
    trial_discount_memory();
    engine->create(trial_path());
    load(records);
    read_all();
    measure(&processor);
    measure(&customer);
    measure(&controller);
    if (subject_count() > 1) {
        measure(&(struct role){"erase", false, {[ERASE] = (subject_count() + 99) / 100}});
    }
    read_all();
    if (workload_wanted(regulator.name)) {
        start_log();
        measure(&regulator);
    }
    engine->close();
}
