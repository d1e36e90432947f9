/* The suite `server`: `tagkv serve` against redis-server, per second of the server's CPU. */
#ifndef BENCH_SERVER_SUITE_H
#define BENCH_SERVER_SUITE_H

void server_suite(void);

#endif
