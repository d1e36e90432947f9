/* Many clients of one server, driven by one thread. Every reply is checked, byte for byte. */
#ifndef BENCH_SERVER_CROWD_H
#define BENCH_SERVER_CROWD_H

#include "server/daemon.h"

enum {
    MAX_DEPTH = 32
};

struct traffic {
    unsigned depth;       /* requests that a client sends before it waits for their replies */
    unsigned set_percent; /* of those pipelines; the rest are of GETs */
    uint64_t requests;
    uint32_t keys;
    bool in_order; /* to load each key once; otherwise they are random */
};

struct waits {
    double rare_ms; /* the 99.9th percentile */
    double longest_ms;
};

/* Connects them and logs them in, once the server listens. */
struct crowd *crowd_gather(const struct daemon *server, unsigned clients);
void crowd_dismiss(struct crowd *clients);

/* Makes the requests, rounded up to whole pipelines, and returns how long those took. */
struct waits crowd_run(struct crowd *clients, struct traffic load);

#endif
