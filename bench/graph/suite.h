/* Suite graph: libtags against SQLite on WordNet, and its allocators against jemalloc. */
#ifndef BENCH_GRAPH_SUITE_H
#define BENCH_GRAPH_SUITE_H

void graph_suite(void);

#endif
