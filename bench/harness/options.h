/* The command line of tags-bench, which is fixed before the first trial and read by all of them. */
#ifndef BENCH_OPTIONS_H
#define BENCH_OPTIONS_H

#include <stdbool.h>
#include <stdint.h>

enum {
    MAX_RUNS = 100
};

struct options {
    const char *suite;
    uint32_t records;
    uint32_t runs;
    bool json;
    const char *engines;   /* separated by commas, or NULL for all */
    const char *workloads; /* likewise */
    const char *directory;
    const char *device; /* or NULL */
    const char *wordnet;
    const char *tree;
    const char *openssl;
};

extern struct options options;

void options_parse(int argc, char **argv);

/* Exits if the command line names something outside these lists, which are separated by commas. */
void options_check_names(const char *engines, const char *workloads);

bool engine_wanted(const char *name);

/* Whether any of `names`, which are separated by commas, is wanted. */
bool workload_wanted(const char *names);

#endif
