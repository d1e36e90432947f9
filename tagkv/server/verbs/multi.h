/* What a turn needs of MULTI. */
#ifndef TAGKV_SERVER_MULTI_H
#define TAGKV_SERVER_MULTI_H

#include "verbs/call.h"

/* Answers a call that comes after MULTI, and whose request has `size` bytes. */
void multi_enqueue(call *asked, size_t size);

/* To be called when the client has moved past a request. `was_open` is from before that ran. */
void multi_note_position(client *peer, bool was_open);

/* Forgets the queue and the watches. */
void multi_end(client *peer);

/* After a request that could not be resolved: spoils an open queue, or if it was EXEC, ends that.
 */
void multi_note_refusal(const call *asked);

#endif
