/* The options EX, PX, EXAT and PXAT. */
#ifndef TAGKV_SERVER_EXPIRY_H
#define TAGKV_SERVER_EXPIRY_H

#include "verbs/call.h"

typedef enum time_form {
    IN_SECONDS,
    IN_MILLISECONDS,
    AT_SECOND,
    AT_MILLISECOND
} time_form;

/* Whether `option` is one of the four. */
bool expiry_is_option(tags_bytes option, time_form *form);

/* Reads a number, which must be positive. Returns false, with the error as the reply. */
bool expiry_parse(call *asked, time_form form, tags_bytes number, uint64_t *expires_ms);

#endif
