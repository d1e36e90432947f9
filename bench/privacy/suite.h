/* Suite privacy: what encryption and auditing cost, GDPRbench's roles, erasure and expiry. */
#ifndef BENCH_PRIVACY_SUITE_H
#define BENCH_PRIVACY_SUITE_H

void privacy_suite(void);

#endif
