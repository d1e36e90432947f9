#ifndef BENCH_COUNT_H
#define BENCH_COUNT_H

#define COUNT(array) (sizeof(array) / sizeof *(array))

#endif
