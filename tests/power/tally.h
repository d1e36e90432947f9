/* Counts of what the trials have met, to show that they reach what they are meant to. */
#ifndef POWER_TALLY_H
#define POWER_TALLY_H

#include <stddef.h>

void tally_add(const char *name);
size_t tally_of(const char *name);
void tally_print(void);

#endif
