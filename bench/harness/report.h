/* Turns the log of samples into medians, ranges and ratios. */
#ifndef BENCH_REPORT_H
#define BENCH_REPORT_H

/* Prints tables or JSON Lines, comparing the engine `ours` with all the others. */
void report_print(const char *ours);

#endif
