/* Opening a store, whether or not its last writer closed it. docs/design.md has the argument. */
#ifndef TAGS_RECOVERY_H
#define TAGS_RECOVERY_H

#include "commit/writer.h"

/* Finds the end of the journal: after the last record that arrived whole, with its nodes. */
tags_status recovery_scan(const struct header_file *header, struct journal_mark *end);

/* For a read-only opener: replays the journal in private memory. */
tags_status recovery_read(const struct header_file *header, const struct journal_mark *end);

/* For a writer: replays it in the file, and zeroes what lost groups wrote. */
tags_status recovery_write(struct writer *writer, const struct journal_mark *end);

#endif
