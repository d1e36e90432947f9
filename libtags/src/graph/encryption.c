/* The public calls that concern encryption. No store is encrypted yet. */
#include "graph/group.h"

bool tags_is_encrypted(const char *path)
{
    (void)path;
    return false;
}

void tags_release(tags_group *group)
{
    (void)group;
}

tags_status tags_rekey(tags_store *store, tags_bytes passphrase)
{
    (void)passphrase;
    return fail(TAGS_INVALID, "%s: not encrypted", store->engine.device.path);
}

tags_status tags_backup_encrypted(tags_store *store, const char *path, unsigned flags,
                                  tags_bytes passphrase, const char *keyring)
{
    (void)store, (void)flags, (void)passphrase, (void)keyring;
    return fail(TAGS_INVALID, "%s: encryption is not implemented", path);
}

tags_status tags_erased_dropped(tags_group *group)
{
    return group_enter_as_owner(group, true);
}
