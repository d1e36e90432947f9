/* Suite ycsb: YCSB's core workloads, values of many sizes, and a store larger than memory. */
#ifndef BENCH_YCSB_SUITE_H
#define BENCH_YCSB_SUITE_H

void ycsb_suite(void);

#endif
