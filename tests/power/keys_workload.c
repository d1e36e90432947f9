/*
 * The graph workload's edits in an encrypted store, with many s-nodes made and dropped, and rekeys.
 *
 * The store counts, in the one node of its root, how many secure s-nodes have ever been deleted. At
 * most so many keys may be destroyed after any crash, and so many must be after a sync. That they
 * are the right ones shows in the digest, which reads every s-node that lives.
 */
#include "cache.h"
#include "graph_edits.h"
#include "keys_survey.h"
#include "ledger.h"
#include "tally.h"
#include "threads.h"

#include <string.h>

#define DESTROYED "syncs that found keys destroyed"
#define HELD_BACK "syncs that a reader held back"

struct state {
    struct graph graph;
    uint64_t doomed;
};

static const char *const passphrases[] = {"first", "second"};
static size_t current; /* which of them opened the store */
static bool is_writer;
static tags_store *store;
static tags_group *reader; /* held open across steps, or NULL */
static uint64_t reader_digest;

static tags_bytes passphrase_bytes(size_t which)
{
    return (tags_bytes){passphrases[which], strlen(passphrases[which])};
}

/* ---- What the store and the keyring hold ---- */

static uint64_t read_doomed(tags_group *group, tags_id *node)
{
    tags_id root;
    tags_bytes bytes;
    uint64_t doomed = 0;
    size_t count = 0;
    MUST(tags_root(group, &root));
    MUST(tags_list_nodes(group, root, &(tags_cursor){0}, node, 1, &count));
    if (count > 0) {
        MUST(tags_read(group, *node, 0, &bytes));
        memcpy(&doomed, bytes.data, sizeof doomed);
    }
    return doomed;
}

static uint64_t digest_state(const void *state)
{
    return graph_digest_state(state) + ((const struct state *)state)->doomed;
}

static uint64_t digest_group(tags_group *group)
{
    tags_id node;
    return graph_digest_group(group) + read_doomed(group, &node);
}

static uint64_t digest_store(tags_store *opened)
{
    tags_group *group = NULL;
    tags_stats stats;
    tags_id node;
    MUST(tags_get_stats(opened, &stats));
    MUST(tags_begin_read(opened, &group));
    uint64_t digest = digest_group(group);
    if (keys_survey(passphrases[current], false).half_destroyed > read_doomed(group, &node)) {
        trial_fail("a key has been destroyed that no deletion in the store doomed");
    }
    if (stats.has_erased) {
        trial_fail("the live store takes itself for an old copy");
    }
    tags_abort(group);
    if (secrets_find(NULL, cache_bytes(STORE_FILE), disk_size(cache_disk(STORE_FILE))) != NULL) {
        trial_fail("the file holds plaintext");
    }
    return digest;
}

static tags_status hold_to_promise(tags_status status)
{
    uint64_t doomed = ((const struct state *)ledger_state())->doomed;
    if (status == TAGS_PENDING) {
        tally_add(HELD_BACK);
    } else if (status == TAGS_OK && doomed > 0 && !ledger_stopped()) {
        tally_add(DESTROYED);
        if (keys_survey(passphrases[current], true).destroyed != doomed) {
            trial_fail("a doomed key may still be on the disk after a sync");
        }
    }
    return status;
}

/* ---- Opening and closing ---- */

static tags_status open_store(const char *path, const tags_options *given, tags_store **opened)
{
    tags_options options = *given;
    options.passphrase_cost = 1;
    tags_status status = TAGS_LOCKED;
    for (size_t which = 0; which < COUNT(passphrases) && status == TAGS_LOCKED; which++) {
        current = which;
        options.passphrase = passphrase_bytes(which);
        status = tags_open(path, &options, opened);
    }
    is_writer = !options.read_only;
    if (status == TAGS_OK && is_writer && !keys_survey(passphrases[current], false).settled) {
        trial_fail("a writer has left the keyring's work unfinished");
    }
    return status;
}

static tags_status sync_store(tags_store *opened)
{
    return hold_to_promise(tags_sync(opened));
}

static tags_status close_store(tags_store *opened)
{
    tags_status status = tags_close(opened);
    return is_writer ? hold_to_promise(status) : status;
}

/* ---- Steps ---- */

static bool make_and_delete(struct draft *draft, uint64_t *doomed)
{
    for (size_t count = one_in(8) ? random_between(40, 100) : 1; count > 0; count--) {
        bool secure = !one_in(3);
        tags_id snode;
        if (!WORKED(
                tags_create_snode(draft->group, TAGS_WRITE | (secure ? TAGS_SECURE : 0), &snode)) ||
            !WORKED(tags_delete_snode(draft->group, snode))) {
            return false;
        }
        *doomed += secure;
    }
    return true;
}

static bool edit_at_random(struct draft *draft, uint64_t *doomed)
{
    size_t folder = random_below(FOLDERS);
    size_t choice = random_below(20);
    if (choice < 6) {
        *doomed += (draft->graph.folders[folder].mode & TAGS_SECURE) != 0;
        return edit_drop(draft, folder);
    }
    if (choice < 9) {
        return choice < 7 ? edit_toggle_secure(draft, folder) : make_and_delete(draft, doomed);
    }
    size_t size = random_between(MARKER_BYTES, one_in(10) ? 80 * KIB : 200);
    return edit_put(draft, folder, random_below(8), size);
}

static bool write_doomed(struct draft *draft, uint64_t doomed)
{
    tags_id node;
    uint64_t before = read_doomed(draft->group, &node);
    return doomed == before ||
           ((before == 0 || WORKED(tags_delete_node(draft->group, node))) &&
            WORKED(tags_create_node(draft->group, draft->root, 0,
                                    (tags_bytes){&doomed, sizeof doomed}, &node)));
}

static void run_group(void)
{
    struct state state = *(const struct state *)ledger_state();
    struct draft draft = {.graph = state.graph};
    threads_set_activity("edit");
    if (!WORKED(tags_begin(store, &draft.group))) {
        return;
    }
    bool worked = edit_start(&draft);
    for (size_t edits = random_between(1, 4); worked && edits > 0; edits--) {
        worked = edit_at_random(&draft, &state.doomed);
        ledger_pause(random_below(one_in(8) ? 400000 : 2000));
    }
    if (!worked || !write_doomed(&draft, state.doomed) || one_in(8)) {
        tags_abort(draft.group);
        return;
    }
    state.graph = draft.graph;
    threads_set_activity("commit");
    const struct commit *commit = ledger_propose(&state);
    ledger_conclude(commit, tags_commit(draft.group));
}

static void toggle_reader(void)
{
    if (reader == NULL) {
        MUST(tags_begin_read(store, &reader));
        reader_digest = digest_group(reader);
        return;
    }
    if (digest_group(reader) != reader_digest) {
        trial_fail("a reader's version changed under it");
    }
    tags_abort(reader);
    reader = NULL;
}

static void rekey(void)
{
    threads_set_activity("rekey");
    if (WORKED(tags_rekey(store, passphrase_bytes(1 - current)))) {
        current = 1 - current;
        if (keys_survey(passphrases[current], true).foreign > 0) {
            trial_fail("a rekey has left something of the old master key's on the disk");
        }
    }
}

static void take_step(void)
{
    size_t choice = random_below(40);
    if (choice < (reader != NULL ? 8 : 2)) {
        toggle_reader();
    } else if (choice >= 35) {
        ledger_sync(store, reader != NULL);
    } else if (choice >= 33) {
        rekey();
    } else if (choice == 32 && reader == NULL && one_in(4)) {
        threads_set_activity("compaction");
        WORKED(tags_compact(store));
    } else {
        run_group();
    }
}

static void work(tags_store *opened, size_t steps)
{
    store = opened;
    for (; steps > 0 && !ledger_stopped(); steps--) {
        take_step();
    }
    if (reader != NULL) {
        toggle_reader();
    }
}

static const char *const goals[] = {
    "crashes by failed sync",
    "crashes by kill",
    "crashes during close",
    "crashes during edit",
    "crashes during recovery",
    "crashes during rekey",
    "crashes during sync",
    "crashes during upkeep",
    DESTROYED,
    HELD_BACK,
    NULL,
};

const struct workload keys_workload = {
    .name = "keys",
    .state_size = sizeof(struct state),
    .open = open_store,
    .close = close_store,
    .sync = sync_store,
    .work = work,
    .digest_store = digest_store,
    .digest_state = digest_state,
    .list_secrets = graph_list_secrets,
    .goals = goals,
};
