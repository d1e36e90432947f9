#include "fuse/escort.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#define STREAM_REQUESTS 64 /* before it is worth following */
#define TICK_US 2000
#define REQUESTS_PER_TICK 16 /* fewer, and the caller is busy with something else */
#define WORTHWHILE_TICKS 4
#define LONGEST_REST_TICKS 128
#define STAT_CORE_FIELD 39

static bool set_policy(pid_t thread, int policy)
{
    return sched_setscheduler(thread, policy, &(struct sched_param){0}) == 0;
}

/* The core on which a thread last ran, or -1. */
static int core_of(pid_t thread)
{
    char text[1024];
    snprintf(text, sizeof text, "/proc/%d/task/%d/stat", thread, thread);
    int fd = open(text, O_RDONLY | O_CLOEXEC);
    if (fd < 0) {
        return -1;
    }
    ssize_t size = read(fd, text, sizeof text - 1);
    close(fd);
    text[size < 0 ? 0 : size] = '\0';
    const char *at = strrchr(text, ')'); /* ends field 2, a name that may hold anything */
    for (int field = 2; at != NULL && field < STAT_CORE_FIELD; field++) {
        at = strchr(at + 1, ' ');
    }
    return at == NULL ? -1 : (int)strtol(at, NULL, 10);
}

static bool join_core(struct escort *escort, int core)
{
    cpu_set_t one;
    CPU_ZERO(&one);
    if (core < 0 || !CPU_ISSET((size_t)core, &escort->cores)) {
        return false;
    }
    CPU_SET((size_t)core, &one);
    return sched_setaffinity(escort->server, sizeof one, &one) == 0;
}

/* A policy from chrt is not ours to change, and after a renice there may be no way back. */
static bool is_as_it_started(const struct escort *escort)
{
    return sched_getscheduler(escort->server) == SCHED_OTHER &&
           getpriority(PRIO_PROCESS, (id_t)escort->server) >= escort->nice;
}

/* Follows the current stream to its end, and returns how many ticks that took. */
static unsigned follow(struct escort *escort)
{
    pid_t caller = escort->caller;
    unsigned ticks = 0;
    if (!is_as_it_started(escort) ||
        sched_getaffinity(escort->server, sizeof escort->cores, &escort->cores) != 0) {
        return 0;
    }
    escort->attached = set_policy(escort->server, SCHED_IDLE);
    for (bool flowing = escort->attached; flowing && join_core(escort, core_of(caller)); ticks++) {
        uint64_t count = escort->count;
        usleep(TICK_US);
        flowing = escort->caller == caller && escort->count >= count + REQUESTS_PER_TICK &&
                  !escort->stopping;
    }
    sched_setaffinity(escort->server, sizeof escort->cores, &escort->cores);
    if (sched_getscheduler(escort->server) == SCHED_IDLE) {
        set_policy(escort->server, SCHED_OTHER);
    }
    escort->attached = false;
    return ticks;
}

/* Each stream that ends at once may have held up other callers, so the next try comes later. */
static void *run(void *argument)
{
    struct escort *escort = argument;
    for (unsigned rest = 0; !escort->stopping;) {
        escort->idle = true;
        if (sem_wait(&escort->wake) == 0 && !escort->stopping) {
            rest = follow(escort) >= WORTHWHILE_TICKS ? 0 : 2 * rest + 1;
            rest = rest < LONGEST_REST_TICKS ? rest : LONGEST_REST_TICKS;
            for (unsigned tick = 0; tick < rest && !escort->stopping; tick++) {
                usleep(TICK_US);
            }
        }
    }
    return NULL;
}

/* On a thread of its own, since it may be unable to undo what it tries. */
static void *try_to_leave_idle(void *can)
{
    *(bool *)can = set_policy(0, SCHED_IDLE) && set_policy(0, SCHED_OTHER);
    return NULL;
}

/* The library starts threads from the server, and those must not inherit its core and policy. */
static bool free_new_threads(const cpu_set_t *cores)
{
    pthread_attr_t defaults;
    if (pthread_getattr_default_np(&defaults) != 0) {
        return false;
    }
    bool done = pthread_attr_setinheritsched(&defaults, PTHREAD_EXPLICIT_SCHED) == 0 &&
                pthread_attr_setschedpolicy(&defaults, SCHED_OTHER) == 0 &&
                pthread_attr_setaffinity_np(&defaults, sizeof *cores, cores) == 0 &&
                pthread_setattr_default_np(&defaults) == 0;
    pthread_attr_destroy(&defaults);
    return done;
}

static bool is_possible(cpu_set_t *cores)
{
    pthread_t probe;
    bool can = false;
    return sched_getscheduler(0) == SCHED_OTHER &&
           sched_getaffinity(0, sizeof *cores, cores) == 0 && CPU_COUNT(cores) > 1 &&
           pthread_create(&probe, NULL, try_to_leave_idle, &can) == 0 &&
           pthread_join(probe, NULL) == 0 && can && free_new_threads(cores);
}

void escort_start(struct escort *escort)
{
    *escort = (struct escort){.server = gettid(), .nice = getpriority(PRIO_PROCESS, 0)};
    escort->running = is_possible(&escort->cores) && sem_init(&escort->wake, 0, 0) == 0 &&
                      pthread_create(&escort->thread, NULL, run, escort) == 0;
}

void escort_stop(struct escort *escort)
{
    if (escort->running) {
        escort->stopping = true;
        sem_post(&escort->wake);
        pthread_join(escort->thread, NULL);
        sem_destroy(&escort->wake);
    }
}

void escort_note(struct escort *escort, pid_t caller, bool in_stream)
{
    if (caller != escort->caller || !(in_stream || escort->attached)) {
        escort->caller = caller;
        escort->count = 0;
    }
    if (++escort->count >= STREAM_REQUESTS && escort->idle) {
        escort->idle = false;
        sem_post(&escort->wake);
    }
}
