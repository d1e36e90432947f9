/* YCSB's zipfian distribution, by the method of Gray et al., with its constant of 0.99. */
#ifndef BENCH_YCSB_ZIPF_H
#define BENCH_YCSB_ZIPF_H

#include <stdint.h>

struct zipf {
    uint32_t count;
    double zeta;
    double eta;
};

struct zipf zipf_over(uint32_t count);

/* A rank below the count; 0 is the likeliest. */
uint32_t zipf_draw(const struct zipf *zipf, uint64_t *state);

#endif
