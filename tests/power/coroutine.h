/* Stacks that take turns on one processor, in a way that the sanitizers can follow. */
#ifndef POWER_COROUTINE_H
#define POWER_COROUTINE_H

#include <stddef.h>
#include <ucontext.h>

/* Zeroed, it stands for the program's own stack. */
struct coroutine {
    ucontext_t context;
    void (*run)(void);
    const void *stack;
    size_t stack_size;
    void *fiber; /* ThreadSanitizer's */
};

/* `run` starts at the first switch to the coroutine, and must never return. */
void coroutine_init(struct coroutine *coroutine, void (*run)(void));
void coroutine_switch(struct coroutine *from, struct coroutine *to);

#endif
