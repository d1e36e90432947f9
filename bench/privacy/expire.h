/* A fifth of tagkv's records expire in the same millisecond. How long until they are zero? */
#ifndef BENCH_PRIVACY_EXPIRE_H
#define BENCH_PRIVACY_EXPIRE_H

#include <stdint.h>

/* Inside a trial. */
void measure_expiry(uint32_t records);

#endif
