#include "trial.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#define MEMORY_BYTES (2048 * MIB) /* address space; a trial touches a small part */

struct note {
    const struct note *earlier;
    char text[160];
};

static uint64_t trial_seed;
static uint64_t draws;
static uint8_t *memory;
static size_t used;
static const struct note *story;

void trial_start(uint64_t seed)
{
    if (memory == NULL) {
        memory = mmap(NULL, MEMORY_BYTES, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        require(memory != MAP_FAILED, "mmap");
    }
    trial_seed = seed;
    draws = 0;
    trial_rewind(0);
}

uint64_t random_word(void)
{
    const uint64_t input[] = {trial_seed, draws++};
    return XXH3_64bits(input, sizeof input);
}

size_t random_below(size_t bound)
{
    return random_word() % bound;
}

size_t random_between(size_t least, size_t most)
{
    return least + random_below(most - least + 1);
}

bool one_in(size_t odds)
{
    return random_below(odds) == 0;
}

void *trial_take(size_t size)
{
    void *taken = memory + used;
    used += (size + 63) / 64 * 64;
    if (used > MEMORY_BYTES) {
        trial_fail("the trial does not end: it has used all of its memory");
    }
    return taken;
}

void *trial_copy(const void *bytes, size_t size)
{
    return memcpy(trial_take(size), bytes, size);
}

size_t trial_mark(void)
{
    return used;
}

void trial_rewind(size_t mark)
{
    used = mark;
    while (story != NULL && (const uint8_t *)story >= memory + mark) {
        story = story->earlier;
    }
}

void trial_note(const char *format, ...)
{
    struct note *note = trial_take(sizeof *note);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(note->text, sizeof note->text, format, arguments);
    va_end(arguments);
    note->earlier = story;
    story = note;
}

static void tell(const struct note *note)
{
    if (note != NULL) {
        tell(note->earlier);
        fprintf(stderr, "  %s\n", note->text);
    }
}

void trial_fail(const char *format, ...)
{
    fflush(stdout);
    tell(story);
    va_list arguments;
    va_start(arguments, format);
    fputs("FAILED: ", stderr);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fprintf(stderr, "\nReplay it with --seed %" PRIu64 " --images 1\n", trial_seed);
    _exit(EXIT_BROKEN_PROMISE);
}

void require(bool worked, const char *call)
{
    if (!worked) {
        perror(call);
        _exit(EXIT_FAILURE);
    }
}
