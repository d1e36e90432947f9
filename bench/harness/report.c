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
    double bytes_per_op;
    double seconds;
    double cpu_seconds;
    double memory_bytes;
    double disk_bytes;
    const struct row *best_peer; /* in our rows, if a peer ran */
    const struct row *baseline;  /* likewise */
    const struct row *limit;     /* likewise */
};

static struct roles roles;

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
        if (belongs(&samples[i], row)) {
            memcpy(&numbers[count++], (const char *)&samples[i] + field, sizeof(double));
        }
    }
    if (count == 0) {
        return (struct spread){0};
    }
    qsort(numbers, count, sizeof(double), compare_numbers);
    double median = (numbers[(count - 1) / 2] + numbers[count / 2]) / 2;
    return (struct spread){median, numbers[0], numbers[count - 1]};
}

static struct row summarize(const struct sample *first)
{
    struct row row = {.workload = first->workload, .engine = first->engine, .unit = first->unit};
    row.rate = spread_of(&row, offsetof(struct sample, ops_per_s));
    row.value = spread_of(&row, offsetof(struct sample, value));
    row.bytes_per_op = first->bytes_per_op;
    row.seconds = spread_of(&row, offsetof(struct sample, seconds)).median;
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
        if (belongs(sample, &rows[i])) {
            return;
        }
        if (same(sample->workload, rows[i].workload)) {
            place = i + 1;
        }
    }
    memmove(&rows[place + 1], &rows[place], (*count - place) * sizeof *rows);
    rows[place] = summarize(sample);
    ++*count;
}

static bool is_variant(const char *engine, const char *family)
{
    return strncmp(engine, family, strlen(family)) == 0;
}

static const struct row *faster(const struct row *best, const struct row *other)
{
    return best == NULL || other->rate.median > best->rate.median ? other : best;
}

static void find_peers(struct row *ours, const struct row *rows, size_t count)
{
    for (const struct row *peer = rows; peer < rows + count; peer++) {
        if (is_variant(peer->engine, roles.ours) || !same(peer->workload, ours->workload)) {
            continue;
        }
        if (roles.limit != NULL && same(peer->engine, roles.limit)) {
            ours->limit = peer;
            continue;
        }
        ours->best_peer = faster(ours->best_peer, peer);
        if (is_variant(peer->engine, roles.baseline)) {
            ours->baseline = faster(ours->baseline, peer);
        }
    }
}

static double ratio(const struct row *ours, const struct row *peer)
{
    return ours->rate.median / peer->rate.median;
}

static double mib_per_s(const struct row *row)
{
    return row->rate.median * row->bytes_per_op / MIB;
}

static void print_json(const struct row *row)
{
    printf("{\"suite\":\"%s\",\"workload\":\"%s\",\"engine\":\"%s\",\"records\":%u,\"runs\":%u",
           options.suite, row->workload, row->engine, options.records, options.runs);
    printf(",\"ops_per_s\":%.9g,\"ops_per_s_min\":%.9g,\"ops_per_s_max\":%.9g", row->rate.median,
           row->rate.least, row->rate.most);
    if (row->bytes_per_op > 0) {
        printf(",\"mib_per_s\":%.1f", mib_per_s(row));
    }
    printf(",\"seconds\":%.4f", row->seconds);
    printf(",\"cpu_s\":%.4f,\"peak_anonymous_bytes\":%.0f,\"disk_bytes\":%.0f", row->cpu_seconds,
           row->memory_bytes, row->disk_bytes);
    if (row->unit != NULL) {
        printf(",\"value\":%.3f,\"value_min\":%.3f,\"value_max\":%.3f,\"unit\":\"%s\"",
               row->value.median, row->value.least, row->value.most, row->unit);
    }
    if (row->best_peer != NULL) {
        printf(",\"best_peer\":\"%s\",\"vs_best\":%.3f", row->best_peer->engine,
               ratio(row, row->best_peer));
    }
    if (row->baseline != NULL) {
        printf(",\"vs_%s\":%.3f", roles.baseline, ratio(row, row->baseline));
    }
    if (row->limit != NULL) {
        printf(",\"vs_limit\":%.3f", ratio(row, row->limit));
    }
    puts("}");
}

static void print_rate(const struct row *row, bool first_of_table)
{
    if (first_of_table) {
        printf("\n%-15s %-12s %10s %21s %7s %7s %8s %8s\n", "workload", "engine", "ops/s", "range",
               "wall s", "CPU s", "anon MiB", "disk MiB");
    }
    char range[64];
    int decimals = row->rate.median < 10 ? 4 : 0;
    snprintf(range, sizeof range, "%.*f-%.*f", decimals, row->rate.least, decimals, row->rate.most);
    printf("%-15s %-12s %10.*f %21s %7.2f %7.2f %8.0f %8.0f", row->workload, row->engine, decimals,
           row->rate.median, range, row->seconds, row->cpu_seconds, row->memory_bytes / MIB,
           row->disk_bytes / MIB);
    if (row->bytes_per_op > 0) {
        printf(" %5.0f MiB/s", mib_per_s(row));
    }
    if (row->best_peer != NULL) {
        printf("  %.2fx %s", ratio(row, row->best_peer), row->best_peer->engine);
    }
    if (row->baseline != row->best_peer && row->baseline != NULL) {
        printf(", %.2fx %s", ratio(row, row->baseline), row->baseline->engine);
    }
    if (row->limit != NULL) {
        printf("  (%.2fx %s)", ratio(row, row->limit), row->limit->engine);
    }
    putchar('\n');
}

static void print_figure(const struct row *row, bool first_of_table)
{
    if (first_of_table) {
        printf("\n%-24s %10s %21s\n", row->engine, "median", "range");
    }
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
        if (rows[i].unit == NULL) {
            print_rate(&rows[i], rates++ == 0);
        }
    }
    size_t figures = 0;
    for (size_t i = 0; i < count; i++) {
        if (rows[i].unit != NULL) {
            print_figure(&rows[i], figures++ == 0);
        }
    }
}

void report_print(const char *ours)
{
    report_compare((struct roles){.ours = ours, .baseline = "leveldb"});
}

void report_compare(struct roles cast)
{
    roles = cast;
    size_t total;
    const struct sample *samples = samples_all(&total);
    struct row *rows = allocate(total + 1, sizeof *rows);
    size_t count = 0;
    for (size_t i = 0; i < total; i++) {
        if (workload_wanted(samples[i].workload)) {
            add_row(rows, &count, &samples[i]);
        }
    }
    if (count == 0) {
        fail("none of these engines runs any of these workloads");
    }
    for (size_t i = 0; i < count; i++) {
        if (is_variant(rows[i].engine, roles.ours)) {
            find_peers(&rows[i], rows, count);
        }
    }
    if (options.json) {
        for (size_t i = 0; i < count; i++) {
            print_json(&rows[i]);
        }
    } else {
        print_tables(rows, count);
    }
    free(rows);
}
