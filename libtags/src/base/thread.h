/* The library's own threads, which take none of the program's signals. */
#ifndef TAGS_THREAD_H
#define TAGS_THREAD_H

#include <pthread.h>
#include <signal.h>

/* Returns 0 or an errno. */
static inline int thread_start(pthread_t *thread, void *(*run)(void *), void *argument)
{
    sigset_t blocked;
    sigset_t before;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGBUS); /* the program's handler must hear of a failed mapped read */
    pthread_sigmask(SIG_SETMASK, &blocked, &before);
    int error = pthread_create(thread, NULL, run, argument);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return error;
}

#endif
