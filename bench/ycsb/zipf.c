#include "ycsb/zipf.h"

#include <math.h>

#include "harness/random.h"

#define THETA 0.99

static double zeta_of(uint32_t count)
{
    double sum = 0;
    for (uint32_t rank = 1; rank <= count; rank++) {
        sum += pow(rank, -THETA);
    }
    return sum;
}

struct zipf zipf_over(uint32_t count)
{
    double zeta = zeta_of(count);
    return (struct zipf){count, zeta, (1 - pow(2.0 / count, 1 - THETA)) / (1 - zeta_of(2) / zeta)};
}

uint32_t zipf_draw(const struct zipf *zipf, uint64_t *state)
{
    double uniform = random_below(state, UINT32_MAX) / (double)UINT32_MAX;
    if (uniform * zipf->zeta < 1 + pow(0.5, THETA)) {
        return uniform * zipf->zeta >= 1;
    }
    double rank = zipf->count * pow(zipf->eta * (uniform - 1) + 1, 1 / (1 - THETA));
    return rank < zipf->count ? (uint32_t)rank : zipf->count - 1;
}
