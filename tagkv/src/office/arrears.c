#include "arrears.h"

#include "../leaf.h"

#include <stdlib.h>

tags_status arrears_add(struct arrears *arrears, uint64_t number, const struct notice *notice)
{
    struct arrear *entry = &arrears->entries[arrears->count++];
    *entry = (struct arrear){.number = number};
    memcpy(entry->hash, notice->stored.hash, NOTICE_HASH_BYTES);
    if (notice_is_objection(notice)) {
        entry->objection = malloc(sizeof *notice);
        if (entry->objection == NULL) {
            return out_of_memory();
        }
        *entry->objection = *notice;
    }
    return TAGS_OK;
}

static int compare(const void *one, const void *other)
{
    const struct arrear *left = one;
    const struct arrear *right = other;
    int order = memcmp(left->hash, right->hash, NOTICE_HASH_BYTES);
    return order != 0 ? order : (left->number > right->number) - (left->number < right->number);
}

void arrears_sort(struct arrears *arrears)
{
    qsort(arrears->entries, arrears->count, sizeof *arrears->entries, compare);
}

uint64_t arrears_latest(const struct arrears *arrears, const uint8_t hash[NOTICE_HASH_BYTES])
{
    size_t end = 0; /* of the entries whose hash is not above this one */
    for (size_t above = arrears->count; end < above;) {
        size_t middle = end + (above - end) / 2;
        if (memcmp(arrears->entries[middle].hash, hash, NOTICE_HASH_BYTES) <= 0) {
            end = middle + 1;
        } else {
            above = middle;
        }
    }
    return end > 0 && memcmp(arrears->entries[end - 1].hash, hash, NOTICE_HASH_BYTES) == 0
               ? arrears->entries[end - 1].number
               : 0;
}

void arrears_free(struct arrears *arrears)
{
    for (size_t i = 0; i < arrears->count; i++) {
        free(arrears->entries[i].objection);
    }
    free(arrears->entries);
}
