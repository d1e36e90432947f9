/* Turns the log of samples into medians, ranges and ratios. */
#ifndef BENCH_REPORT_H
#define BENCH_REPORT_H

/* A name also covers the variants of that engine, whose names begin with it. */
struct roles {
    const char *ours;
    const char *baseline; /* a peer that gets a ratio even where another is faster */
    const char *limit;    /* this engine alone is a ceiling, not a peer; may be NULL */
};

/* Prints tables or JSON Lines, comparing our engines with the best of the others. */
void report_compare(struct roles cast);

/* The same, with LevelDB as the baseline and no limit. */
void report_print(const char *ours);

#endif
