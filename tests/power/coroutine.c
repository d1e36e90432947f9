#include "coroutine.h"

#include "trial.h"

#include <sanitizer/common_interface_defs.h>
#include <sanitizer/tsan_interface.h>
#include <signal.h>
#include <sys/mman.h>

/* Each is null unless its sanitizer is linked in. */
#pragma weak __sanitizer_start_switch_fiber
#pragma weak __sanitizer_finish_switch_fiber
#pragma weak __tsan_create_fiber
#pragma weak __tsan_get_current_fiber
#pragma weak __tsan_switch_to_fiber

#define STACK_BYTES (256 * KIB)

static struct coroutine *leaving;
static struct coroutine *entering;

static void arrive(void *fake_stack)
{
    if (__sanitizer_finish_switch_fiber != NULL) {
        __sanitizer_finish_switch_fiber(fake_stack, &leaving->stack, &leaving->stack_size);
    }
}

static void start(void)
{
    arrive(NULL);
    entering->run();
}

void coroutine_init(struct coroutine *coroutine, void (*run)(void))
{
    require(getcontext(&coroutine->context) == 0, "getcontext");
    void *stack =
        mmap(NULL, STACK_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    require(stack != MAP_FAILED, "mmap");
    coroutine->run = run;
    coroutine->stack = stack;
    coroutine->stack_size = STACK_BYTES;
    coroutine->fiber = __tsan_create_fiber != NULL ? __tsan_create_fiber(0) : NULL;
    coroutine->context.uc_stack = (stack_t){.ss_sp = stack, .ss_size = STACK_BYTES};
    sigemptyset(&coroutine->context.uc_sigmask); /* stores to the mapping are seen by SIGSEGV */
    makecontext(&coroutine->context, start, 0);
}

void coroutine_switch(struct coroutine *from, struct coroutine *to)
{
    void *fake_stack = NULL;
    leaving = from;
    entering = to;
    if (__sanitizer_start_switch_fiber != NULL) {
        __sanitizer_start_switch_fiber(&fake_stack, to->stack, to->stack_size);
    }
    if (__tsan_switch_to_fiber != NULL) {
        from->fiber = __tsan_get_current_fiber();
        __tsan_switch_to_fiber(to->fiber, 0);
    }
    swapcontext(&from->context, &to->context);
    arrive(fake_stack);
}
