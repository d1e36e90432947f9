#include "graph/encryption.h"

#include "base/bits.h"
#include "base/checksum.h"
#include "crypto/owner.h"
#include "device/peek.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static bool names_a_keyring(const struct keyring_identity *identity)
{
    return !is_zero(identity->bytes, sizeof identity->bytes);
}

bool tags_is_encrypted(const char *path)
{
    struct keyring_identity identity;
    peek_keyring(path, &identity);
    return names_a_keyring(&identity);
}

/* ---- Opening and closing ---- */

static tags_status find_keyring(const struct device *device, const tags_options *options,
                                char path[PATH_MAX])
{
    if (options->keyring == NULL && device->raw) {
        return fail(TAGS_LOCKED, "%s: an encrypted store on a device needs its keyring named",
                    device->path);
    }
    char target[PATH_MAX]; /* a store has one keyring, by whichever link it is reached */
    bool is_link = readlink(device->path, target, 1) > 0 && realpath(device->path, target) != NULL;
    int size = options->keyring != NULL
                   ? snprintf(path, PATH_MAX, "%s", options->keyring)
                   : snprintf(path, PATH_MAX, "%s" KEYRING_SUFFIX, is_link ? target : device->path);
    return size < PATH_MAX ? TAGS_OK : fail_system(ENAMETOOLONG, device->path, "name its keyring");
}

static tags_status use_keyring(tags_store *store)
{
    store->label_secret = store->ring->secrets.label_secret;
    return workspace_create(store->ring, &store->workspace);
}

tags_status encryption_unlock(tags_store *store, const tags_options *options, bool writable)
{
    const struct device *device = &store->engine.device;
    const struct keyring_identity *identity = &store->engine.header.now.keyring;
    char path[PATH_MAX];
    if (!names_a_keyring(identity)) {
        return options->passphrase.data == NULL && options->keyring == NULL
                   ? TAGS_OK
                   : fail(TAGS_INVALID,
                          "%s: not encrypted, so it takes no passphrase or keyring; a backup can "
                          "make an encrypted copy",
                          device->path);
    }
    if (options->passphrase.data == NULL) {
        return fail(TAGS_LOCKED, "%s: encrypted, and no passphrase was given", device->path);
    }
    TRY(find_keyring(device, options, path));
    TRY(keyring_open(path, identity, options, writable, &store->ring));
    return use_keyring(store);
}

static tags_status mark_encrypted(tags_store *store)
{
    struct header *header = &store->engine.header.now;
    header->keyring = store->ring->identity;
    memset(header->secret, 0, sizeof header->secret);
    TRY(use_keyring(store));
    store->engine.writer.heap.view.workspace = store->workspace;
    return TAGS_OK;
}

tags_status encryption_create(tags_store *store, const tags_options *options,
                              const uint8_t *label_secret)
{
    const struct device *device = &store->engine.device;
    char path[PATH_MAX];
    if (options->passphrase.data == NULL) {
        return options->keyring == NULL
                   ? TAGS_OK
                   : fail(TAGS_INVALID, "%s: a keyring was named for it, but no passphrase given",
                          device->path);
    }
    TRY(find_keyring(device, options, path));
    TRY(keyring_create(path, device->path, options->passphrase, options->passphrase_cost,
                       label_secret, &store->ring));
    if (is_same_file(path, device->path)) {
        return fail(TAGS_INVALID, "%s: the store and its keyring need different names", path);
    }
    return mark_encrypted(store);
}

tags_status encryption_borrow(tags_store *copy, const tags_store *source)
{
    copy->ring = source->ring;
    copy->borrows_ring = true;
    return copy->ring == NULL ? TAGS_OK : mark_encrypted(copy);
}

/* Keys that went to a keyring which is behind the store would not be in the one that is not. */
static tags_status check_newest(tags_store *store, uint64_t key)
{
    return keyring_has(store->ring, key) == TAGS_LOCKED ? TAGS_LOCKED : TAGS_OK;
}

tags_status encryption_check_keyring(tags_store *store)
{
    const struct engine *engine = &store->engine;
    struct line line;
    if (store->ring == NULL ||
        !device_holds(&engine->device, ROOT_KEYS * LINE_BYTES, sizeof line)) {
        return TAGS_OK;
    }
    memcpy(&line, engine->device.map + ROOT_KEYS * LINE_BYTES, sizeof line);
    return line.seal == line_checksum(line.words, ROOT_KEYS, engine->header.now.seed)
               ? check_newest(store, line.words[WORD_OF(struct keys_root, newest)])
               : TAGS_OK;
}

tags_status encryption_claim(tags_store *store)
{
    if (store->ring == NULL || store->borrows_ring) {
        return TAGS_OK;
    }
    struct engine *engine = &store->engine;
    engine->writer.heap.view.workspace = store->workspace;
    struct view view = engine->writer.heap.view;
    struct keys_root root;
    pager_read(&view, ROOT_KEYS, &root);
    TRY(view.status);
    TRY(check_newest(store, root.newest));
    store->doomed_before = root.queued;
    TRY(keyring_claim(store->ring, engine->device.path));
    store->began_stale = keys_are_stale(&view, store->ring);
    engine->upkeep.reaper.ring = store->ring->owner == NULL ? store->ring : NULL;
    return TAGS_OK;
}

tags_status encryption_settled(tags_store *store)
{
    tags_group *group = NULL;
    if (store->ring == NULL || store->ring->owner == NULL) {
        return TAGS_OK;
    }
    TRY(tags_begin_read(store, &group));
    uint64_t doomed = pager_word(group->view, ROOT_KEYS, WORD_OF(struct keys_root, queued));
    tags_abort(group);
    return doomed <= store->doomed_before
               ? TAGS_OK
               : fail(TAGS_PENDING,
                      "%s: deleted and zeroed here, but the keys stay for as long as %s, whose "
                      "keyring this is, may need them",
                      store->engine.device.path, store->ring->owner);
}

void encryption_destroy(tags_store *store)
{
    for (unsigned slot = 0; store->ring != NULL && slot < store->engine.pager.readers.used;
         slot++) {
        workspace_destroy(store->readers[slot].own_view.workspace);
    }
    workspace_destroy(store->workspace);
    keyring_close(store->borrows_ring ? NULL : store->ring);
}

/* ---- The public calls ---- */

tags_status tags_rekey(tags_store *store, tags_bytes passphrase)
{
    const struct device *device = &store->engine.device;
    if (store->ring == NULL) {
        return fail(TAGS_INVALID, "%s: not encrypted", device->path);
    }
    if (!device->writable) {
        return fail(TAGS_DENIED, "%s: opened read-only", device->path);
    }
    if (store->ring->owner != NULL) {
        return fail(TAGS_DENIED, "%s is the keyring of %s; rekey it through that store",
                    store->ring->file.path, store->ring->owner);
    }
    return keyring_rekey(store->ring, passphrase, store->passphrase_cost);
}

tags_status tags_erased_dropped(tags_group *group)
{
    TRY(group_enter_as_owner(group, true));
    if (group->store->ring != NULL) {
        keys_note_fresh(group->view, group->store->ring);
    }
    return group->view->status;
}
