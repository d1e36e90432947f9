/* Removing the records that have expired. */
#ifndef TAGKV_RECORDS_EXPIRE_H
#define TAGKV_RECORDS_EXPIRE_H

#include "../database.h"

/* Does so in every namespace, in small transactions, and tells the keeper when more will expire. */
tags_status expire_all(tagkv *owner);

#endif
