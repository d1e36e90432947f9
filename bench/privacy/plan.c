#include "privacy/plan.h"

#include <stdlib.h>

#include "harness/fail.h"
#include "ycsb/zipf.h"

enum {
    MOST_INSERTS = 1000
};

static struct row {
    uint32_t version;
    uint32_t objection;
} * rows;
static uint32_t row_count;
static uint32_t subjects_left; /* erasure takes them from the end, where zipfian draws are few */
static uint64_t seed;

static uint32_t add_row(void)
{
    rows[row_count] = (struct row){VERSION_FIRST, first_objection_of(row_count)};
    return row_count++;
}

void plan_start(uint32_t records)
{
    rows = allocate((size_t)records + MOST_INSERTS, sizeof *rows);
    while (row_count < records) {
        add_row();
    }
    subjects_left = subject_count();
}

static struct record record_at(uint32_t number)
{
    return record_make(number, rows[number].version, rows[number].objection);
}

static uint32_t draw(const struct role *role, const struct zipf *zipf)
{
    return role->zipfian ? zipf_draw(zipf, &seed) : random_below(&seed, zipf->count);
}

/* A record that has been deleted gives way to the next; if all have, the operation inserts. */
static void plan_by_key(struct operation *operation, uint32_t number)
{
    uint32_t tried = 0;
    for (; tried < row_count && rows[number].version == VERSION_ABSENT; tried++) {
        number = (number + 1) % row_count;
    }
    if (operation->kind == INSERT || tried == row_count) {
        operation->kind = INSERT;
        number = add_row();
    }
    rows[number].version += operation->kind == UPDATE;
    operation->record = record_at(number);
    operation->answer = operation->kind == READ ? record_digest(&operation->record) : 0;
    if (operation->kind == DELETE) {
        rows[number].version = VERSION_ABSENT;
    }
}

/* Returns what the record adds to the answer. */
static uint64_t apply(enum kind kind, uint32_t number, uint32_t objection)
{
    struct record record = record_at(number);
    switch (kind) {
    case AMEND_BY_PURPOSE:
    case AMEND_BY_SUBJECT:
        rows[number].objection = objection;
        return 1;
    case ERASE:
        rows[number].version = VERSION_ABSENT;
        return 1;
    case LIST_BY_PURPOSE:
    case LIST_BY_SUBJECT:
        record.pair.value = NULL;
        return record_digest(&record);
    default:
        return kind == READ_BY_PURPOSE && record.objection == record.purpose
                   ? 0
                   : record_digest(&record);
    }
}

static void plan_selection(struct operation *operation, bool by_subject, uint32_t chosen)
{
    uint32_t objection = random_below(&seed, PURPOSES);
    operation->record.objection = purpose_name(objection);
    operation->selection = by_subject ? (struct selection){.subject = subject_name(chosen)}
                                      : (struct selection){.purpose = purpose_name(chosen)};
    uint32_t step = by_subject ? subject_count() : 1;
    for (uint32_t number = by_subject ? chosen : 0; number < row_count; number += step) {
        if (rows[number].version != VERSION_ABSENT &&
            (by_subject || purpose_of(number) == chosen)) {
            operation->answer += apply(operation->kind, number, objection);
        }
    }
}

static struct operation *deal(const struct role *role, uint32_t *count)
{
    *count = 0;
    for (enum kind kind = 0; kind < KINDS; kind++) {
        *count += role->counts[kind];
    }
    struct operation *operations = allocate(*count, sizeof *operations);
    uint32_t *order = allocate(*count, sizeof *order);
    random_order(order, *count, seed);
    const uint32_t *place = order;
    for (enum kind kind = 0; kind < KINDS; kind++) {
        for (uint32_t i = 0; i < role->counts[kind]; i++) {
            operations[*place++].kind = kind;
        }
    }
    free(order);
    return operations;
}

struct operation *plan_role(const struct role *role, uint32_t *count)
{
    struct operation *operations = deal(role, count);
    struct zipf records = zipf_over(row_count);
    struct zipf subjects = zipf_over(subjects_left);
    struct zipf purposes = zipf_over(PURPOSES);
    for (struct operation *next = operations; next < operations + *count; next++) {
        switch (next->kind) {
        case READ_BY_PURPOSE:
        case LIST_BY_PURPOSE:
        case AMEND_BY_PURPOSE:
            plan_selection(next, false, draw(role, &purposes));
            break;
        case READ_BY_SUBJECT:
        case LIST_BY_SUBJECT:
        case AMEND_BY_SUBJECT:
            plan_selection(next, true, draw(role, &subjects));
            break;
        case ERASE:
            plan_selection(next, true, --subjects_left);
            break;
        case READ_LOG:
            next->answer = 1 + random_below(&seed, LONGEST_LOG_READ);
            break;
        default:
            plan_by_key(next, draw(role, &records));
        }
    }
    return operations;
}
