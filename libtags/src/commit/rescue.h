/*
 * Replaying a damaged journal for salvage, in private memory. Recovery stops at the first bad
 * record, which would bring back whatever that and later ones deleted. This goes on past it.
 */
#ifndef TAGS_RESCUE_H
#define TAGS_RESCUE_H

#include "commit/header.h"

struct rescue {
    uint64_t first_damage; /* an offset, or 0 */

    /* A record lost one line. A deletion changes both a table and a map, so one of them shows it.
     */
    bool lacks_a_line;

    bool lacks_records;

    /* No record after those shows a moment when all that had been deleted was erased. */
    bool may_hold_deleted;
};

tags_status rescue_journal(const struct header_file *header, struct rescue *rescue);

#endif
