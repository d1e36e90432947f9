/* What other verbs share with those that set up a connection. */
#ifndef TAGKV_SERVER_SESSION_H
#define TAGKV_SERVER_SESSION_H

#include "verbs/call.h"

/* The Redis whose replies these are. Clients decide by it what they may send. */
#define REDIS_VERSION "7.0.0"

/* Whether a client may take this name. If not, the error is the reply. */
bool session_check_name(call *asked, tags_bytes name);

/* Replaces a client's name or purpose. An empty one is none. */
tags_status session_set_text(char **field, tags_bytes text);

#endif
