/*
 * Threads and time, made to depend on the seed alone. The linker sends the library's pthread and
 * clock calls here. Its threads run as coroutines, one at a time, and may lose the processor at
 * any lock, wait or call to the disk. The clock jumps ahead whenever all of them are waiting.
 */
#ifndef POWER_THREADS_H
#define POWER_THREADS_H

#include <stdint.h>

/*
 * Restarts the clock, on that day of the calendar, and draws how often threads switch. Only the
 * first thread may exist.
 */
void threads_reset(uint64_t day);

void threads_sleep(uint64_t microseconds);

/* What the running thread is doing, in a word or two. The library's own say "upkeep". */
const char *threads_activity(void);
void threads_set_activity(const char *activity);

#endif
