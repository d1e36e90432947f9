/* Suite wide: keys, values and states of the store that the other suites leave out. */
#ifndef BENCH_WIDE_SUITE_H
#define BENCH_WIDE_SUITE_H

void wide_suite(void);

#endif
