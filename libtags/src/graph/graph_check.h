/* The validator of the graph: its s-nodes, nodes, edges and edge types. */
#ifndef TAGS_GRAPH_CHECK_H
#define TAGS_GRAPH_CHECK_H

#include "graph/group.h"
#include "heap/census.h"

/* Claims every node and table. `group` is the reading group whose version the audit has. */
void graph_check(const tags_group *group, struct census *census);

#endif
