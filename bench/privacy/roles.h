/* GDPRbench's four roles, and erasure by subject: the same code for every engine. */
#ifndef BENCH_PRIVACY_ROLES_H
#define BENCH_PRIVACY_ROLES_H

#include "privacy/engine.h"

#define ROLE_WORKLOADS "processor,customer,controller,erase,regulator"

/* Inside a trial. */
void measure_roles(const struct records_engine *measured, uint32_t records);

#endif
