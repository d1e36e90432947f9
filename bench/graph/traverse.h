/* The workloads load, follow and walk, with their answers checked against WordNet itself. */
#ifndef BENCH_GRAPH_TRAVERSE_H
#define BENCH_GRAPH_TRAVERSE_H

#include "graph/engine.h"

/* Runs inside a trial. */
void measure_traversals(const struct graph_engine *engine, const struct wordnet *net);

#endif
