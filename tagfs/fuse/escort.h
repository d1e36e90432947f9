/*
 * Moves the serving thread to the core of a caller that is making one request after another. The
 * two then take turns there, and neither has to wake an idle core, which costs more than most
 * requests do.
 *
 * Pinning is not enough: the scheduler would wake the caller on another core, seeing this one
 * busy. It does count a core as idle if all that runs there is SCHED_IDLE. Such a thread starves
 * when anything else wants the core, so the escort, an ordinary thread, looks every 2 ms and lets
 * the server go as soon as the stream slows or a second caller appears.
 *
 * Leaving SCHED_IDLE takes CAP_SYS_NICE or a raised RLIMIT_NICE. Without, the escort does nothing.
 */
#ifndef TAGFS_FUSE_ESCORT_H
#define TAGFS_FUSE_ESCORT_H

#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

struct escort {
    bool running;
    pthread_t thread;
    sem_t wake;
    atomic_bool stopping;
    atomic_bool idle;     /* waiting to be woken */
    atomic_bool attached; /* the server is on its caller's core */
    pid_t server;
    int nice;               /* at which the server was found able to leave SCHED_IDLE */
    cpu_set_t cores;        /* that the server may use */
    _Atomic pid_t caller;   /* of the current stream */
    _Atomic uint64_t count; /* of its requests */
};

/* The calling thread is the server. */
void escort_start(struct escort *escort);
void escort_stop(struct escort *escort);

/* Notes a request for which the caller waits. `in_stream` if it came soon after the last. */
void escort_note(struct escort *escort, pid_t caller, bool in_stream);

#endif
