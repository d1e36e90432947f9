/* One trial: a seed, and the chance, the memory and the failure that belong to it. */
#ifndef POWER_TRIAL_H
#define POWER_TRIAL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define KIB ((size_t)1024)
#define MIB (1024 * KIB)
#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* The exit status for a broken promise, as against a simulator that could not run. */
#define EXIT_BROKEN_PROMISE 3

void trial_start(uint64_t seed);

uint64_t random_word(void);
size_t random_below(size_t bound);
size_t random_between(size_t least, size_t most);
bool one_in(size_t odds);

/* Memory that lasts until the trial is rewound to a mark from before it was taken. */
void *trial_take(size_t size);
void *trial_copy(const void *bytes, size_t size);
size_t trial_mark(void);
void trial_rewind(size_t mark);

/* Adds a line to the story that a failure tells. It too lasts until a rewind. */
__attribute__((format(printf, 1, 2))) void trial_note(const char *format, ...);

/* Prints the story, the fault and how to replay it, and exits. */
__attribute__((format(printf, 1, 2))) _Noreturn void trial_fail(const char *format, ...);

/* Exits with errno's text unless the simulator's own call worked. */
void require(bool worked, const char *call);

#endif
