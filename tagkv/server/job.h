/* Commands that may take long, each on a thread of its own. Its client does nothing meanwhile. */
#ifndef TAGKV_SERVER_JOB_H
#define TAGKV_SERVER_JOB_H

#include "verbs/call.h"

typedef struct job_pool job_pool;

/* NULL if the system has no room for it. */
job_pool *job_pool_create(server *host);

/* No client may be left. Accepts NULL. */
void job_pool_free(job_pool *pool);

/* Runs a call now or when its line has room, and then wakes the client. `wire` is its request. */
void job_start(call *asked, tags_bytes wire);

/* For a job, between two transactions: lets the clients write. */
void job_pause(void);

#endif
