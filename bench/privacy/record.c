#include "privacy/record.h"

#include <stdio.h>
#include <time.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "harness/fail.h"

#define DAY_MS UINT64_C(86400000)

static name *subjects;
static uint32_t subject_total;
static name purposes[PURPOSES];
static uint64_t start_ms;

void records_prepare(uint32_t records)
{
    subject_total = (records + RECORDS_PER_SUBJECT - 1) / RECORDS_PER_SUBJECT;
    subjects = allocate(subject_total, sizeof *subjects);
    for (uint32_t i = 0; i < subject_total; i++) {
        snprintf(subjects[i].text, sizeof subjects[i].text, "user%u", i);
    }
    for (uint32_t i = 0; i < PURPOSES; i++) {
        snprintf(purposes[i].text, sizeof purposes[i].text, "purpose%u", i);
    }
    start_ms = now_ms();
}

uint32_t subject_count(void)
{
    return subject_total;
}

const char *subject_name(uint32_t subject)
{
    return subjects[subject].text;
}

const char *purpose_name(uint32_t purpose)
{
    return purposes[purpose].text;
}

uint32_t subject_of(uint32_t number)
{
    return number % subject_total;
}

uint32_t purpose_of(uint32_t number)
{
    return (uint32_t)(scramble(number) >> 32) % PURPOSES;
}

uint32_t first_objection_of(uint32_t number)
{
    return (uint32_t)(scramble(number) >> 16) % PURPOSES;
}

struct record record_make(uint32_t number, uint32_t version, uint32_t objection)
{
    struct record record = {
        .subject = subject_name(subject_of(number)),
        .purpose = purpose_name(purpose_of(number)),
        .objection = purpose_name(objection),
        .expires_ms = start_ms + DAY_MS + scramble(number) % (30 * DAY_MS),
    };
    pair_from_bits(&record.pair, (uint64_t)number << 32 | (uint32_t)scramble(number), version,
                   VALUE_SIZE);
    return record;
}

uint32_t number_of_key(const char *key)
{
    return unspell(key + KEY_SIZE / 2);
}

static uint64_t text_digest(const char *text)
{
    return text == NULL ? 0 : XXH3_64bits(text, strlen(text));
}

uint64_t record_digest(const struct record *record)
{
    const struct pair *pair = &record->pair;
    uint64_t value = pair->value == NULL ? 0 : XXH3_64bits(pair->value, pair->value_size);
    return scramble(XXH3_64bits(pair->key, KEY_SIZE) + 3 * value +
                    5 * text_digest(record->subject) + 7 * text_digest(record->purpose) +
                    11 * text_digest(record->objection) + record->expires_ms);
}

uint64_t now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (uint64_t)now.tv_sec * 1000 + (uint64_t)now.tv_nsec / 1000000;
}
