#include "cli/signals.h"
#include "cli/console.h"

#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "cli/command.h"
#include "cli/report.h"

static atomic_int own_interrupt;

static atomic_int *interrupt(void)
{
    return console_borrowed() != NULL ? &console_borrowed()->interrupt : &own_interrupt;
}

static void on_bus_error(int number)
{
    static const char message[] = ": cannot access the store: it was truncated while open, "
                                  "or its device is full or failing\n";
    (void)number;
    ssize_t written = write(STDERR_FILENO, program_name, strlen(program_name));
    written += write(STDERR_FILENO, message, sizeof message - 1);
    (void)written;
    _exit(EXIT_ERROR);
}

static void on_interrupt(int number)
{
    own_interrupt = number;
}

void signals_install(void)
{
    signal(SIGBUS, on_bus_error);
    signal(SIGXFSZ, SIG_IGN);
}

void signals_defer_interrupts(void)
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    if (console_borrowed() != NULL) {
        return; /* the signals are another process's, which passes them on */
    }
    /* Without SA_RESTART, so that a read that waits for input returns. */
    struct sigaction action = {.sa_handler = on_interrupt, .sa_flags = (int)SA_RESETHAND};
    sigemptyset(&action.sa_mask);
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) {
        struct sigaction inherited;
        if (sigaction(numbers[i], NULL, &inherited) == 0 && inherited.sa_handler != SIG_IGN) {
            sigaction(numbers[i], &action, NULL);
        }
    }
}

bool signals_interrupted(void)
{
    return *interrupt() != 0;
}

bool signals_dismiss_interrupt(void)
{
    if (*interrupt() != SIGINT) {
        return false;
    }
    *interrupt() = 0;
    signals_defer_interrupts();
    return true;
}

void signals_deliver_interrupt(void)
{
    if (console_borrowed() == NULL && own_interrupt != 0) {
        raise(own_interrupt);
    }
}
