/* Making a namespace's references again from its subjects, which are all that they derive from. */
#ifndef TAGKV_RECORDS_REBUILD_H
#define TAGKV_RECORDS_REBUILD_H

#include "annex.h"

/* Also drops the subjects who are leaving or whose key is gone. It calls tags_release. */
tags_status annex_rebuild(tagkv_txn *txn, const struct annex *annex);

/* For an old copy of an encrypted store: drops all whose key is gone, and counts the subjects. */
tags_status drop_keyless(tagkv *owner, uint64_t *erased);

#endif
