#include "crypto/owner.h"

#include "base/checksum.h"
#include "base/error.h"
#include "device/peek.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>

bool store_uses(const char *store, const struct keyring_identity *identity)
{
    struct keyring_identity found;
    int error = peek_keyring(store, &found);
    return same_keyring(&found, identity) || (error != 0 && error != ENOENT && error != ENOTDIR);
}

/* Turns the keyring's path into that of the store beside it. Returns false if there is none. */
static bool find_neighbour(char *path, const struct keyring_identity *identity)
{
    char *suffix = strrchr(path, '.');
    if (suffix == NULL || strcmp(suffix, KEYRING_SUFFIX) != 0) {
        return false;
    }
    *suffix = '\0';
    return store_uses(path, identity);
}

tags_status owner_choose(const char *path, const char *store, struct keyring_header *header,
                         char **other)
{
    char place[PATH_MAX];
    if (realpath(path, place) == NULL) {
        return fail_system(errno, path, "find the keyring");
    }
    uint64_t home = checksum(place, strlen(place), 0);
    const char *owner = store;
    if (find_neighbour(place, &header->identity)) {
        owner = place;
    } else if (header->home == home && store_uses(header->owner, &header->identity)) {
        owner = header->owner;
    }
    if (owner != store && !is_same_file(owner, store)) {
        *other = strdup(owner);
        return *other != NULL ? TAGS_OK : fail_system(ENOMEM, store, "open");
    }
    if (realpath(store, place) == NULL) {
        return fail_system(errno, store, "find the store");
    }
    if (strlen(place) >= sizeof header->owner) {
        return fail(TAGS_LIMIT, "an encrypted store's full path has at most %zu bytes",
                    sizeof header->owner - 1);
    }
    header->home = home;
    memset(header->owner, 0, sizeof header->owner);
    memcpy(header->owner, place, strlen(place));
    return TAGS_OK;
}
