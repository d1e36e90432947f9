/* WordNet as input for `tagkv load`. */
#ifndef BENCH_GRAPH_EXPORT_H
#define BENCH_GRAPH_EXPORT_H

/* Prints a line of JSON for each synset. */
void export_wordnet(void);

#endif
