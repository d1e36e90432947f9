/* What signals mean to a command-line tool. */
#ifndef TAGS_CLI_SIGNALS_H
#define TAGS_CLI_SIGNALS_H

#include <stdbool.h>

/* Turns a fault in the store's mapping into a message, and a file size limit into an error. */
void signals_install(void);

/* From now on a first SIGINT, SIGTERM or SIGHUP is only noted, so that work can be erased. */
void signals_defer_interrupts(void);

bool signals_interrupted(void);

/* Forgets a noted SIGINT, and defers the next. Returns false if the signal was another. */
bool signals_dismiss_interrupt(void);

/* Dies of the noted signal, if there was one, so that a calling shell stops too. */
void signals_deliver_interrupt(void);

typedef enum signal_request {
    SIGNALS_DEFER,
    SIGNALS_QUERY,
    SIGNALS_DISMISS
} signal_request;

/* One of the three above, for the process that passes on a borrowed console's requests. */
bool signals_handle(signal_request request);

#endif
