#include "tally.h"

#include "trial.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static struct tally {
    char name[64];
    size_t count;
} tallies[128];
static size_t tally_count;

static struct tally *find(const char *name)
{
    for (size_t i = 0; i < tally_count; i++) {
        if (strcmp(tallies[i].name, name) == 0) {
            return &tallies[i];
        }
    }
    require(tally_count < COUNT(tallies), "too many tallies");
    snprintf(tallies[tally_count].name, sizeof tallies->name, "%s", name);
    return &tallies[tally_count++];
}

void tally_add(const char *name)
{
    find(name)->count++;
}

size_t tally_of(const char *name)
{
    return find(name)->count;
}

static int compare(const void *a, const void *b)
{
    return strcmp(((const struct tally *)a)->name, ((const struct tally *)b)->name);
}

void tally_print(void)
{
    qsort(tallies, tally_count, sizeof *tallies, compare);
    for (size_t i = 0; i < tally_count; i++) {
        printf("%10zu  %s\n", tallies[i].count, tallies[i].name);
    }
}
