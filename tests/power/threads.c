#include "threads.h"

#include "coroutine.h"
#include "trial.h"
#include "wrap.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <time.h>

#define MAX_THREADS 8
#define MAX_HELD 32
#define DAY_US UINT64_C(86400000000)
#define NEVER UINT64_MAX
#define LONGEST_LIFE_US UINT64_C(3600000000)

struct thread {
    struct coroutine coroutine;
    bool alive;
    bool taken; /* until it is joined */
    void *(*run)(void *);
    void *argument;
    const void *awaited; /* a mutex, condition or thread; or NULL */
    uint64_t due_us;     /* it can run from then on */
    const char *activity;
};

static struct thread threads[MAX_THREADS] = {{.alive = true, .taken = true}};
static struct thread *running = threads;
static const pthread_mutex_t *held[MAX_HELD];
static size_t held_count;
static uint64_t now_us;
static uint64_t midnight_us; /* what CLOCK_REALTIME adds to that */
static size_t switch_odds;

void threads_reset(uint64_t day)
{
    midnight_us = day * DAY_US;
    now_us = 0;
    running->due_us = 0;
    switch_odds = (size_t)1 << random_below(6);
}

const char *threads_activity(void)
{
    return running->activity;
}

void threads_set_activity(const char *activity)
{
    running->activity = activity;
}

static struct thread *choose_thread(void)
{
    uint64_t soonest = NEVER;
    for (struct thread *thread = threads; thread < threads + MAX_THREADS; thread++) {
        soonest = thread->alive && thread->due_us < soonest ? thread->due_us : soonest;
    }
    if (soonest > LONGEST_LIFE_US) {
        trial_fail("the threads wait for ever");
    }
    now_us = soonest > now_us ? soonest : now_us;
    struct thread *ready[MAX_THREADS];
    size_t count = 0;
    for (struct thread *thread = threads; thread < threads + MAX_THREADS; thread++) {
        if (thread->alive && thread->due_us <= now_us) {
            ready[count++] = thread;
        }
    }
    return ready[random_below(count)];
}

/* Returns whether `awaited` was signalled before the time came. */
static bool await(const void *awaited, uint64_t due_us)
{
    struct thread *self = running;
    self->awaited = awaited;
    self->due_us = due_us;
    running = choose_thread();
    if (running != self) {
        coroutine_switch(&self->coroutine, &running->coroutine);
    }
    bool signalled = self->awaited == NULL;
    self->awaited = NULL;
    return signalled;
}

static int wake_all(const void *awaited)
{
    for (struct thread *thread = threads; thread < threads + MAX_THREADS; thread++) {
        if (thread->awaited == awaited) {
            thread->awaited = NULL;
            thread->due_us = now_us;
        }
    }
    return 0;
}

void threads_sleep(uint64_t microseconds)
{
    await(NULL, now_us + microseconds);
}

/* Now and then a thread stays off the processor for long enough to miss a whole sync. */
static void preempt(void)
{
    if (one_in(switch_odds)) {
        threads_sleep(one_in(16) ? random_below(2000) : 0);
    }
}

/* ---- Threads ---- */

/* A coroutine serves one thread after another. */
static void serve(void)
{
    for (;;) {
        running->run(running->argument);
        running->alive = false;
        wake_all(running);
        await(NULL, NEVER);
    }
}

WRAP(int, pthread_create, pthread_t *id, const pthread_attr_t *attributes, void *(*run)(void *),
     void *argument)
{
    (void)attributes;
    for (struct thread *thread = threads; thread < threads + MAX_THREADS; thread++) {
        if (!thread->taken) {
            if (thread->run == NULL) {
                coroutine_init(&thread->coroutine, serve);
            }
            thread->alive = thread->taken = true;
            thread->run = run;
            thread->argument = argument;
            thread->due_us = now_us;
            thread->activity = "upkeep";
            *id = (pthread_t)(thread - threads);
            return 0;
        }
    }
    return EAGAIN;
}

WRAP(int, pthread_join, pthread_t id, void **result)
{
    (void)result;
    while (threads[id].alive) {
        await(&threads[id], NEVER);
    }
    threads[id].taken = false;
    return 0;
}

/* ---- Locks and conditions ---- */

static size_t find_held(const pthread_mutex_t *mutex)
{
    size_t index = 0;
    while (index < held_count && held[index] != mutex) {
        index++;
    }
    return index;
}

static bool take(const pthread_mutex_t *mutex)
{
    if (find_held(mutex) < held_count) {
        return false;
    }
    require(held_count < MAX_HELD, "too many locks");
    held[held_count++] = mutex;
    return true;
}

static void release(const pthread_mutex_t *mutex)
{
    size_t index = find_held(mutex);
    if (index == held_count) {
        trial_fail("a mutex is unlocked twice");
    }
    held[index] = held[--held_count];
    wake_all(mutex);
}

WRAP(int, pthread_mutex_trylock, pthread_mutex_t *mutex)
{
    preempt();
    return take(mutex) ? 0 : EBUSY;
}

static int lock_until(pthread_mutex_t *mutex, uint64_t due_us)
{
    preempt();
    while (!take(mutex)) {
        if (!await(mutex, due_us)) {
            return ETIMEDOUT;
        }
    }
    return 0;
}

static uint64_t microseconds_of(const struct timespec *time)
{
    return (uint64_t)time->tv_sec * 1000000 + (uint64_t)time->tv_nsec / 1000;
}

WRAP(int, pthread_mutex_lock, pthread_mutex_t *mutex)
{
    return lock_until(mutex, NEVER);
}

WRAP(int, pthread_mutex_timedlock, pthread_mutex_t *mutex, const struct timespec *due)
{
    return lock_until(mutex, microseconds_of(due) - midnight_us);
}

WRAP(int, pthread_mutex_unlock, pthread_mutex_t *mutex)
{
    release(mutex);
    preempt();
    return 0;
}

static int wait_until(pthread_cond_t *condition, pthread_mutex_t *mutex, uint64_t due_us)
{
    release(mutex);
    bool signalled = await(condition, due_us);
    lock_until(mutex, NEVER);
    return signalled ? 0 : ETIMEDOUT;
}

WRAP(int, pthread_cond_wait, pthread_cond_t *condition, pthread_mutex_t *mutex)
{
    return wait_until(condition, mutex, NEVER);
}

WRAP(int, pthread_cond_clockwait, pthread_cond_t *condition, pthread_mutex_t *mutex,
     clockid_t clock, const struct timespec *due)
{
    (void)clock;
    return wait_until(condition, mutex, microseconds_of(due));
}

WRAP(int, pthread_cond_signal, pthread_cond_t *condition)
{
    return wake_all(condition);
}

WRAP(int, pthread_cond_broadcast, pthread_cond_t *condition)
{
    return wake_all(condition);
}

/* ---- Time ---- */

WRAP(int, clock_gettime, clockid_t clock, struct timespec *time)
{
    bool is_calendar = clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE;
    uint64_t us = now_us + (is_calendar ? midnight_us : 0);
    *time = (struct timespec){(time_t)(us / 1000000), (long)(us % 1000000 * 1000)};
    return 0;
}

WRAP(int, nanosleep, const struct timespec *length, struct timespec *left)
{
    (void)left;
    threads_sleep(microseconds_of(length));
    return 0;
}

WRAP(int, sched_yield, void)
{
    threads_sleep(50);
    return 0;
}
