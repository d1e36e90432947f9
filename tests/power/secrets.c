#include "secrets.h"

#include <string.h>

#define FIRST_BYTE 0xf5

_Static_assert(MAX_SECRETS == 1 << 14, "a marker has two digits of seven bits");

/*
 * The high half checks the number, so that a tear between two markers does not make a third.
 * Every byte has its top bit set, so that a marker may be part of a text.
 */
static uint64_t marker_of(secret number)
{
    uint64_t digits = (number & 0x7fU) | (uint64_t)(number >> 7U) << 8;
    uint64_t check = (uint32_t)(number * 0x9e3779b1U);
    return FIRST_BYTE | 0xc700 | digits << 16 | check << 32 | UINT64_C(0x8080808080808080);
}

void secrets_add_all(struct secrets *set, const struct secrets *more)
{
    for (size_t i = 0; i < MAX_SECRETS / 64; i++) {
        set->words[i] |= more->words[i];
    }
}

void secret_spell(secret number, void *bytes, size_t size)
{
    uint64_t marker = marker_of(number);
    memcpy(bytes, &marker, MARKER_BYTES);
    for (size_t done = MARKER_BYTES; done < size; done *= 2) {
        memcpy((uint8_t *)bytes + done, bytes, done < size - done ? done : size - done);
    }
}

static uint64_t word_at(const uint8_t *bytes)
{
    uint64_t word = 0;
    memcpy(&word, bytes, sizeof word);
    return word;
}

static secret secret_at(const uint8_t *bytes)
{
    secret number = (secret)((bytes[2] & 0x7f) | (bytes[3] & 0x7f) << 7);
    return word_at(bytes) == marker_of(number) ? number : 0;
}

secret secret_read(const void *bytes, size_t size)
{
    const uint8_t *first = bytes;
    bool repeats =
        size >= MARKER_BYTES && memcmp(first, first + MARKER_BYTES, size - MARKER_BYTES) == 0;
    return repeats ? secret_at(first) : 0;
}

const uint8_t *secrets_find(const struct secrets *wanted, const uint8_t *bytes, size_t size)
{
    const size_t stride = 32 * MARKER_BYTES;
    const uint8_t *end = bytes + size - (MARKER_BYTES - 1);
    for (const uint8_t *at = bytes; (at = memchr(at, FIRST_BYTE, (size_t)(end - at))) != NULL;) {
        secret number = secret_at(at);
        if (number != 0 && (wanted == NULL || secrets_have(wanted, number))) {
            return at;
        }
        while (number != 0 && (size_t)(end - at) > stride &&
               memcmp(at, at + MARKER_BYTES, stride) == 0) {
            at += stride;
        }
        at++;
    }
    return NULL;
}
