/* Removing the records that have expired. */
#ifndef TAGKV_RECORDS_EXPIRE_H
#define TAGKV_RECORDS_EXPIRE_H

#include "../database.h"

/* Does so in every namespace, in small transactions, and tells the keeper when more will expire. */
tags_status expire_all(tagkv *owner);

/* With the writer's turn: says that a record of the handle's namespace will expire then. */
tags_status expire_expect(tagkv *db, uint64_t time_ms);

#endif
