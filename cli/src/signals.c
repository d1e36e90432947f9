#include "cli/signals.h"
#include "cli/console.h"

#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "cli/command.h"
#include "cli/report.h"

static volatile sig_atomic_t interrupt;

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
    interrupt = number;
}

void signals_install(void)
{
    signal(SIGBUS, on_bus_error);
    signal(SIGXFSZ, SIG_IGN);
}

static void catch_interrupts(void)
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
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

bool signals_handle(signal_request request)
{
    console *borrowed = console_borrowed();
    if (borrowed != NULL) {
        return borrowed->handle_signals(borrowed, request);
    }
    if (request == SIGNALS_QUERY) {
        return interrupt != 0;
    }
    if (request == SIGNALS_DISMISS) {
        if (interrupt != SIGINT) {
            return false;
        }
        interrupt = 0;
    }
    catch_interrupts();
    return true;
}

void signals_defer_interrupts(void)
{
    signals_handle(SIGNALS_DEFER);
}

bool signals_interrupted(void)
{
    return signals_handle(SIGNALS_QUERY);
}

bool signals_dismiss_interrupt(void)
{
    return signals_handle(SIGNALS_DISMISS);
}

void signals_deliver_interrupt(void)
{
    if (console_borrowed() == NULL && interrupt != 0) {
        raise(interrupt);
    }
}
