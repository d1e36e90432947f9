/* The power-loss simulator. driver.h says how it works, and workload.h how to extend it. */
#include "driver.h"
#include "tally.h"

#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define LONG_RUN_IMAGES 10000
#define EXIT_USAGE 2
#define EXIT_SKIPPED 77

#ifndef WORKLOAD
#define WORKLOAD graph_workload
#endif

/* A trial's seed chooses among these. */
static const struct workload *const workloads[] = {&WORKLOAD};

static const char usage[] =
    "Usage: test_power [--images N] [--seed N]\n"
    "\n"
    "Runs the library on a simulated disk, crashes it, and checks every image that results.\n"
    "  --images N  run whole trials until N images are checked (default 10000)\n"
    "  --seed N    the seed of the first trial; each later one has the next (default 1)\n"
    "Exits with 3 if a promise is broken.\n";

static uint64_t number_from(const char *text)
{
    char *end = NULL;
    errno = 0;
    uint64_t number = strtoull(text, &end, 10);
    if (errno != 0 || end == text || *end != '\0' || strchr(text, '-') != NULL) {
        fputs("test_power: --images and --seed take a whole number\n", stderr);
        exit(EXIT_USAGE);
    }
    return number;
}

static void run_seed(uint64_t seed, struct results *results)
{
    run_trial(workloads[seed % COUNT(workloads)], seed, results);
}

static uint64_t fingerprint_of(uint64_t seed)
{
    struct results results = {0};
    run_seed(seed, &results);
    return results.fingerprint;
}

static void check_goals(const struct workload *workload)
{
    for (const char *const *goal = workload->goals; *goal != NULL; goal++) {
        if (tally_of(*goal) == 0) {
            fprintf(stderr, "test_power: the workload %s had no %s\n", workload->name, *goal);
            exit(EXIT_FAILURE);
        }
    }
}

static void run(uint64_t first_seed, uint64_t images)
{
    struct results results = {0};
    uint64_t seed = first_seed;
    run_seed(seed++, &results);
    uint64_t first_fingerprint = results.fingerprint;
    while (results.images < images) {
        run_seed(seed++, &results);
    }
    printf("%zu images from seeds %" PRIu64 " to %" PRIu64 "\n", results.images, first_seed,
           seed - 1);
    tally_print();
    for (size_t i = 0; i < COUNT(workloads) && images >= LONG_RUN_IMAGES; i++) {
        check_goals(workloads[i]);
    }
    if (fingerprint_of(first_seed) != first_fingerprint) {
        fputs("test_power: the same seed gave two different trials\n", stderr);
        exit(EXIT_FAILURE);
    }
}

int main(int argc, char **argv)
{
    static const struct option options[] = {{"images", required_argument, NULL, 'i'},
                                            {"seed", required_argument, NULL, 's'},
                                            {"help", no_argument, NULL, 'h'},
                                            {0}};
    uint64_t images = LONG_RUN_IMAGES;
    uint64_t seed = 1;
    for (int option; (option = getopt_long(argc, argv, "h", options, NULL)) != -1;) {
        if (option == 'i' || option == 's') {
            *(option == 'i' ? &images : &seed) = number_from(optarg);
        } else {
            fputs(usage, option == 'h' ? stdout : stderr);
            return option == 'h' ? EXIT_SUCCESS : EXIT_USAGE;
        }
    }
    if (optind < argc) {
        fputs(usage, stderr);
        return EXIT_USAGE;
    }
    if (sysconf(_SC_PAGESIZE) != 4096) {
        puts("SKIPPED: the simulator needs a machine with 4 KiB pages");
        return EXIT_SKIPPED;
    }
    run(seed, images);
    return EXIT_SUCCESS;
}
