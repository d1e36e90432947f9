/* The validators of the header, the journal and erasure. Other threads may be writing. */
#ifndef TAGS_ENGINE_CHECK_H
#define TAGS_ENGINE_CHECK_H

#include "commit/engine.h"
#include "heap/census.h"

void header_check(struct engine *engine, struct audit *audit);

/* Checks the records that no checkpoint has passed, and claims the journal's segments. */
void journal_check(struct engine *engine, struct census *census);

/* Checks that free space is zero wherever no lost or open group can have written. */
void erasure_check(struct engine *engine, struct audit *audit);

#endif
