/* One round of the event loop's work: every ready client's requests, one commit, and the replies.
 */
#ifndef TAGKV_SERVER_TURN_H
#define TAGKV_SERVER_TURN_H

#include "server.h"

typedef struct turn turn;

/* NULL if memory ran out. */
turn *turn_create(server *host);
void turn_free(turn *now);

void turn_take(turn *now);

#endif
