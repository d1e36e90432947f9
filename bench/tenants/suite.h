/* Suite tenants: what its neighbours cost one namespace. */
#ifndef BENCH_TENANTS_SUITE_H
#define BENCH_TENANTS_SUITE_H

void tenants_suite(void);

#endif
