#include "ycsb/mix.h"

#include <stdlib.h>

#include "engines/pairs.h"
#include "harness/fail.h"
#include "harness/trial.h"
#include "ycsb/zipf.h"

enum {
    LONGEST_SCAN = 100
};

/* Worked out in advance, so that the timing holds neither the drawing nor the model. */
struct operation {
    uint32_t record;
    uint32_t version; /* that the record has beforehand */
    enum {
        READ,
        WRITE,
        SCAN
    } kind;
    uint32_t length;
};

/* What the scan in progress has met. */
static struct {
    const struct table *table;
    bool ordered;
    uint64_t count;
    char last_key[KEY_SIZE];
} scan;

struct table table_open(const struct kv_engine *engine, struct setup setup)
{
    struct table table = {engine, setup, 0, allocate(2 * (size_t)setup.records, sizeof(uint32_t))};
    engine->open(trial_path(), &setup);
    return table;
}

void table_close(struct table *table)
{
    table->engine->close();
    free(table->versions);
}

static struct stopwatch begin_phase(const struct table *table, uint64_t writes)
{
    trial_settle();
    if (table->setup.memory_cap == 0) {
        trial_warm_memory(writes * (KEY_SIZE + table->setup.value_size) * 3 / 2);
    }
    return stopwatch_start();
}

struct sample table_load(struct table *table, size_t batch)
{
    struct stopwatch start = begin_phase(table, table->setup.records);
    while (table->records < table->setup.records) {
        struct pair pairs[WRITE_BATCH];
        size_t count = 0;
        for (; count < batch && table->records < table->setup.records; table->records++) {
            table->versions[table->records] = VERSION_FIRST;
            pair_make_sized(&pairs[count++], table->records, VERSION_FIRST,
                            table->setup.value_size);
        }
        if (batch == 1) {
            table->engine->put(pairs);
        } else {
            table->engine->write_batch(pairs, count);
        }
    }
    table->engine->sync();
    return stopwatch_stop(start, table->records);
}

static uint32_t choose_record(const struct table *table, struct mix mix, const struct zipf *zipf,
                              uint64_t *state)
{
    if (mix.choice == UNIFORM) {
        return random_below(state, table->records);
    }
    uint32_t rank = zipf_draw(zipf, state);
    /* Popular records are scattered over the order of loading, as well as over that of keys. */
    return mix.choice == LATEST ? table->records - 1 - rank
                                : (uint32_t)(scramble(rank + 1) % zipf->count);
}

static struct operation *plan(struct table *table, struct mix mix, uint32_t count)
{
    struct operation *operations = allocate(count, sizeof *operations);
    struct zipf zipf = zipf_over(table->records);
    uint64_t state = mix.updates + 100 * mix.inserts + mix.reads_before_update;
    for (struct operation *next = operations; next < operations + count; next++) {
        unsigned share = random_below(&state, 100);
        next->record =
            share < mix.inserts ? table->records++ : choose_record(table, mix, &zipf, &state);
        next->version = table->versions[next->record];
        if (share < mix.inserts + mix.updates) {
            next->kind = WRITE;
            table->versions[next->record]++;
        } else if (share < mix.inserts + mix.updates + mix.scans) {
            next->kind = SCAN;
            next->length = 1 + random_below(&state, LONGEST_SCAN);
        }
    }
    return operations;
}

static void visit(const char *key, size_t key_size, const char *value, size_t value_size)
{
    struct pair expected;
    if (key_size != KEY_SIZE) {
        fail("%s scanned a key that it was not given", scan.table->engine->name);
    }
    pair_of_key(&expected, key, VERSION_FIRST, scan.table->setup.value_size);
    int order = memcmp(key, scan.last_key, KEY_SIZE);
    if (!pair_matches(&expected, value, value_size) ||
        (scan.ordered && (scan.count == 0 ? order != 0 : order <= 0))) {
        fail("%s scanned a wrong pair at %.*s", scan.table->engine->name, KEY_SIZE, key);
    }
    memcpy(scan.last_key, key, KEY_SIZE);
    scan.count++;
}

static void scan_from(const struct table *table, const struct pair *first, uint32_t length)
{
    scan.table = table;
    scan.ordered = true;
    scan.count = 0;
    memcpy(scan.last_key, first->key, KEY_SIZE);
    table->engine->scan_from(first->key, length, visit);
    /* Keys are spread evenly over the letters a to p, so only one that starts with p is last. */
    if (scan.count != length && scan.last_key[0] != 'p') {
        fail("%s ended a scan early", table->engine->name);
    }
}

static void perform(const struct table *table, struct mix mix, const struct operation *operation)
{
    struct pair pair;
    pair_make_sized(&pair, operation->record, operation->version, table->setup.value_size);
    if (operation->kind == SCAN) {
        scan_from(table, &pair, operation->length);
    } else if ((operation->kind == READ || mix.reads_before_update) &&
               !table->engine->check(&pair)) {
        fail("%s gave a wrong answer for key %.*s", table->engine->name, KEY_SIZE, pair.key);
    }
    if (operation->kind == WRITE) {
        pair_make_sized(&pair, operation->record, operation->version + 1, table->setup.value_size);
        table->engine->put(&pair);
    }
}

struct sample table_run(struct table *table, struct mix mix, uint32_t operations)
{
    struct operation *planned = plan(table, mix, operations);
    uint64_t writes = (uint64_t)operations * (mix.updates + mix.inserts) / 100;
    struct stopwatch start = begin_phase(table, writes);
    for (uint32_t i = 0; i < operations; i++) {
        perform(table, mix, &planned[i]);
    }
    if (writes > 0) {
        table->engine->sync();
    }
    struct sample sample = stopwatch_stop(start, operations);
    free(planned);
    return sample;
}

struct sample table_scan(const struct table *table)
{
    scan.table = table;
    scan.ordered = false;
    scan.count = 0;
    struct stopwatch start = begin_phase(table, 0);
    table->engine->scan_all(visit);
    struct sample sample = stopwatch_stop(start, table->records);
    if (scan.count != table->records) {
        fail("%s scanned a wrong number of pairs", table->engine->name);
    }
    return sample;
}
