#include "owner.h"

tagkv *the_owner;

tags_status owner_open(const char *path, const tags_options *options, tags_store **store)
{
    TRY(tagkv_open(path, options, &the_owner));
    *store = the_owner->store;
    return TAGS_OK;
}

tags_status owner_sync(tags_store *store)
{
    (void)store;
    return tagkv_sync(the_owner);
}

tags_status owner_close(tags_store *store)
{
    (void)store;
    return tagkv_close(the_owner);
}
