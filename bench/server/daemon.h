/* A server under test, on a port of the loopback interface and with its files in the trial's
 * folder. */
#ifndef BENCH_SERVER_DAEMON_H
#define BENCH_SERVER_DAEMON_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct service {
    bool is_redis;
    bool is_relaxed; /* syncs once a second, and not before each reply */
    bool is_audited; /* strictly */
    bool has_tls;
};

struct daemon {
    struct service setup;
    pid_t process;
    uint16_t port;
    char secret[40];
};

struct daemon daemon_start(struct service setup);
void daemon_stop(const struct daemon *server);

/* Its CPU time so far, once its background work has died down. */
double daemon_settled_cpu(const struct daemon *server, bool has_written);

#endif
