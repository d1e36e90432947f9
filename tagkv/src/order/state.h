/* What a handle remembers about order. None of it is needed for a right result. */
#ifndef TAGKV_ORDER_STATE_H
#define TAGKV_ORDER_STATE_H

#include <pthread.h>
#include <stdatomic.h>

struct order_state {
    atomic_bool wanted;  /* a cursor has been opened, so the next put should catch the index up */
    atomic_bool refused; /* catching up failed, so readers should not try again until a put works */
    pthread_mutex_t lock;
    _Atomic(struct tagkv_overlay *) overlay; /* the latest; changed and held under `lock` */
};

void order_state_init(struct order_state *state);
void order_state_destroy(struct order_state *state);

/* Lets go of marks that were sorted in memory. Accepts NULL. */
void overlay_release(struct tagkv_overlay *overlay);

#endif
