#include "harness/report.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "harness/fail.h"
#include "harness/options.h"
#include "harness/samples.h"

#define MIB 1048576.0

struct spread {
    double median;
    double least;
    double most;
};

/* One engine on one workload, over all the runs. */
struct row {
    const char *workload;
    const char *engine;
    const char *unit;
    struct spread rate;
    struct spread value;
    double cpu_seconds;
    double memory_bytes;
    double disk_bytes;
    const struct row *best_peer; /* in our rows, if a peer ran */
    const struct row *leveldb;   /* likewise */
};

static bool same(const char *a, const char *b)
{
    return strcmp(a, b) == 0;
}

static bool belongs(const struct sample *sample, const struct row *row)
{
    return same(sample->workload, row->workload) && same(sample->engine, row->engine);
}

static int compare_numbers(const void *a, const void *b)
{
    double left = *(const double *)a;
    double right = *(const double *)b;
    return (left > right) - (left < right);
}

/* `field` is the offset of a number in struct sample. */
static struct spread spread_of(const struct row *row, size_t field)
{
    size_t total;
    const struct sample *samples = samples_all(&total);
    double numbers[MAX_RUNS] = {0};
    size_t count = 0;
    for (size_t i = 0; i < total && count < MAX_RUNS; i++) {
        if (belongs(&samples[i], row))
            memcpy(&numbers[count++], (const char *)&samples[i] + field, sizeof(double));
    }
    if (count == 0)
        return (struct spread){0};
    qsort(numbers, count, sizeof(double), compare_numbers);
    double median = (numbers[(count - 1) / 2] + numbers[count / 2]) / 2;
    return (struct spread){median, numbers[0], numbers[count - 1]};
}

static struct row summarize(const struct sample *first)
{
    struct row row = {.workload = first->workload, .engine = first->engine, .unit = first->unit};
    row.rate = spread_of(&row, offsetof(struct sample, ops_per_s));
    row.value = spread_of(&row, offsetof(struct sample, value));
    row.cpu_seconds = spread_of(&row, offsetof(struct sample, cpu_seconds)).median;
    row.memory_bytes = spread_of(&row, offsetof(struct sample, memory_bytes)).median;
    row.disk_bytes = spread_of(&row, offsetof(struct sample, disk_bytes)).median;
    return row;
}

/* Adds the sample's row unless it is there, keeping the rows of a workload together. */
static void add_row(struct row *rows, size_t *count, const struct sample *sample)
{
    size_t place = *count;
    for (size_t i = 0; i < *count; i++) {
        if (belongs(sample, &rows[i]))
            return;
        if (same(sample->workload, rows[i].workload))
            place = i + 1;
    }
    memmove(&rows[place + 1], &rows[place], (*count - place) * sizeof *rows);
    rows[place] = summarize(sample);
    ++*count;
}

/* Another way to run our engine is named after it, as in "tagkv-device", and is no peer. */
static bool is_variant(const struct row *row, const char *ours)
{
    return strncmp(row->engine, ours, strlen(ours)) == 0;
}

static void find_peers(struct row *ours, const struct row *rows, size_t count)
{
    for (const struct row *peer = rows; peer < rows + count; peer++) {
        if (is_variant(peer, ours->engine) || !same(peer->workload, ours->workload))
            continue;
        if (ours->best_peer == NULL || peer->rate.median > ours->best_peer->rate.median)
            ours->best_peer = peer;
        if (same(peer->engine, "leveldb"))
            ours->leveldb = peer;
    }
}

static double ratio(const struct row *ours, const struct row *peer)
{
    return ours->rate.median / peer->rate.median;
}

static void print_json(const struct row *row)
{
    printf("{\"suite\":\"%s\",\"workload\":\"%s\",\"engine\":\"%s\",\"records\":%u,\"runs\":%u",
           options.suite, row->workload, row->engine, options.records, options.runs);
    printf(",\"ops_per_s\":%.1f,\"ops_per_s_min\":%.1f,\"ops_per_s_max\":%.1f", row->rate.median,
           row->rate.least, row->rate.most);
    printf(",\"cpu_s\":%.4f,\"peak_anonymous_bytes\":%.0f,\"disk_bytes\":%.0f", row->cpu_seconds,
           row->memory_bytes, row->disk_bytes);
    if (row->unit != NULL)
        printf(",\"value\":%.3f,\"value_min\":%.3f,\"value_max\":%.3f,\"unit\":\"%s\"",
               row->value.median, row->value.least, row->value.most, row->unit);
    if (row->best_peer != NULL)
        printf(",\"best_peer\":\"%s\",\"vs_best\":%.3f", row->best_peer->engine,
               ratio(row, row->best_peer));
    if (row->leveldb != NULL)
        printf(",\"vs_leveldb\":%.3f", ratio(row, row->leveldb));
    puts("}");
}

static void print_rate(const struct row *row, bool first_of_table)
{
    if (first_of_table)
        printf("\n%-15s %-12s %10s %21s %7s %8s %8s\n", "workload", "engine", "ops/s", "range",
               "CPU s", "anon MiB", "disk MiB");
    char range[64];
    snprintf(range, sizeof range, "%.0f-%.0f", row->rate.least, row->rate.most);
    printf("%-15s %-12s %10.0f %21s %7.2f %8.0f %8.0f", row->workload, row->engine,
           row->rate.median, range, row->cpu_seconds, row->memory_bytes / MIB,
           row->disk_bytes / MIB);
    if (row->best_peer != NULL)
        printf("  %.2fx %s", ratio(row, row->best_peer), row->best_peer->engine);
    if (row->leveldb != row->best_peer && row->leveldb != NULL)
        printf(", %.2fx leveldb", ratio(row, row->leveldb));
    putchar('\n');
}

static void print_figure(const struct row *row, bool first_of_table)
{
    if (first_of_table)
        printf("\n%-24s %10s %21s\n", row->engine, "median", "range");
    char range[64];
    snprintf(range, sizeof range, "%.2f-%.2f", row->value.least, row->value.most);
    printf("%-24s %10.2f %21s  %s\n", row->workload, row->value.median, range, row->unit);
}

static void print_tables(const struct row *rows, size_t count)
{
    printf("Suite %s, --records %u, --runs %u: medians\n", options.suite, options.records,
           options.runs);
    size_t rates = 0;
    for (size_t i = 0; i < count; i++) {
        if (rows[i].unit == NULL)
            print_rate(&rows[i], rates++ == 0);
    }
    size_t figures = 0;
    for (size_t i = 0; i < count; i++) {
        if (rows[i].unit != NULL)
            print_figure(&rows[i], figures++ == 0);
    }
}

void report_print(const char *ours)
{
    size_t total;
    const struct sample *samples = samples_all(&total);
    struct row *rows = allocate(total + 1, sizeof *rows);
    size_t count = 0;
    for (size_t i = 0; i < total; i++) {
        if (workload_wanted(samples[i].workload))
            add_row(rows, &count, &samples[i]);
    }
    if (count == 0)
        fail("none of these engines runs any of these workloads");
    for (size_t i = 0; i < count; i++) {
        if (same(rows[i].engine, ours))
            find_peers(&rows[i], rows, count);
    }
    if (options.json) {
        for (size_t i = 0; i < count; i++)
            print_json(&rows[i]);
    } else {
        print_tables(rows, count);
    }
    free(rows);
}
