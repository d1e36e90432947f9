# shellcheck shell=bash
# The faults that mutate.sh puts into libtags/src or tagkv/src, as: fault NAME FILE OLD NEW.
# A rare_fault takes thousands of images to catch.

# ---- Each sync, left out ----
# The one that ends upkeep_settle is not here. It serves statistics, and test_erasure.c pins it.
# Nor is await_aborts, whose absence takes some 300,000 images to show: test_faults.c pins that.

fault sync-of-a-commit commit/engine.c \
    'engine->flusher.relaxed ? TAGS_OK : flusher_wait(&engine->flusher, ticket)' 'TAGS_OK'
fault sync-of-the-first-header commit/header.c \
    'status = write_copy(file, (' \
    'status = i == 1 ? device_write(file->device, (1 - file->loaded_copy) * PAGE_BYTES, &file->now,
                                    sizeof file->now) : write_copy(file, ('
fault sync-of-the-second-header commit/header.c \
    'status = write_copy(file, (' \
    'status = i == 2 ? device_write(file->device, file->loaded_copy * PAGE_BYTES, &file->now,
                                    sizeof file->now) : write_copy(file, ('
rare_fault sync-of-the-loaded-header commit/recovery.c 'TRY(header_settle(header));' ''
fault sync-before-a-restart commit/checkpoint.c 'TRY(flusher_catch_up(checkpointer->flusher));' ''
fault sync-of-a-checkpoint commit/checkpoint.c \
    'return flusher_sync(checkpointer->flusher);' 'return TAGS_OK;'
fault sync-before-gathering commit/upkeep.c 'if (!flusher->relaxed) {' 'if (false) {'
fault sync-before-zeroing commit/upkeep.c \
    $'TRY(flusher_catch_up(flusher));\n    TRY(header_mark_durable(' 'TRY(header_mark_durable('
fault sync-after-zeroing commit/upkeep.c 'TRY(flusher_wait(flusher, syncs + 1));' ''
fault sync-of-an-idle-round commit/upkeep.c \
    'status = flusher_catch_up(upkeep->writer->flusher);' ''
fault sync-after-a-failed-round commit/upkeep.c \
    $'TAGS_OK) {\n            flusher_catch_up(upkeep->writer->flusher);' 'TAGS_OK) {'
fault sync-of-a-failed-close commit/engine.c 'flusher_catch_up(&engine->flusher);' ''
fault sync-after-a-nested-abort commit/writer.c \
    'writer->flusher->owed = writer->flusher->started + 1;' ''
fault sync-of-the-recovered-tail commit/recovery.c \
    $'rewrite_tail(header, end);\n        TRY(flusher_sync(writer->flusher));' \
    'rewrite_tail(header, end);'
fault sync-of-erased-strays commit/recovery.c \
    $'TRY(flusher_sync(writer->flusher));\n    return' 'return'
fault sync-of-the-link-count device/draft.c 'return fsync(fd) == 0 ?' 'return 1 ?'
fault sync-of-the-folder device/draft.c 'fd >= 0 && fsync(fd) == 0' 'fd >= 0'
fault sync-of-the-name-after-a-kill commit/recovery.c 'TRY(device_sync_name(header->device));' ''

# ---- Erasing a node makes the commit that wrote it look torn ----

fault zeroing-ahead-of-the-mark commit/upkeep.c \
    'TRY(header_mark_durable(checkpointer->header, flusher_durable(flusher).mark.sequence));' ''
fault recovery-ignores-the-mark commit/recovery.c \
    'mark.sequence > header->now.durable && !record_nodes' '!record_nodes'
rare_fault checkpoint-ahead-of-the-mark commit/checkpoint.c \
    'TRY(header_mark_durable(checkpointer->header, point->mark.sequence));' ''

# ---- A node arrives without its commit, or a commit without its node ----

fault writing-without-a-lease commit/writer.c \
    'leases_cover(&writer->leases, stained.end ? stained : range)' 'TAGS_OK'
rare_fault segment-without-a-lease commit/journal.c 'leases_cover(journal->leases, *segment)' 'TAGS_OK'
fault lease-ends-before-its-sync commit/lease.c 'flusher->started + LINGER_SYNCS' '0'
fault strays-are-left commit/recovery.c \
    'TRY(erase_strays(&writer->heap.view, header->now.leases[i]));' ''
rare_fault slab-tails-are-left heap/heap.c 'count += tail.end > tail.start;' ''
fault aborted-nodes-are-left commit/writer.c \
    'device_zero(device, range.start, range.end - range.start, through_map);' ''
fault nodes-are-not-checked commit/recovery.c '!record_nodes_arrived(device, record)' 'false'
rare_fault size-is-not-checked commit/record.c \
    'record->heap_chunks * CHUNK_BYTES > device_size(device)' 'false'

# ---- Records from an earlier life pass ----

fault chain-is-not-random commit/checkpoint.c \
    'TRY(device_random(checkpointer->header->device, &point.mark.chain, sizeof point.mark.chain));' \
    'point.mark.chain = 1;'
rare_fault records-are-not-chained commit/record.c 'mark->chain++;' ''

# ---- Recovery trusts the page cache ----

fault tail-is-not-rewritten commit/recovery.c '        rewrite_tail(header, end);' ''
fault cache-outlives-a-failed-sync device/device.c \
    'posix_fadvise(device->fd, 0, 0, POSIX_FADV_DONTNEED);' ''

# ---- A checkpoint lets go too soon ----

fault changed-frames-are-dropped pager/pager.c 'if (changed_since(use.frame, version))' 'if (false)'
fault segments-are-reused-early commit/journal.c \
    'journal->needed_until[slot] <= journal->checkpointer->sequence' \
    'journal->needed_until[slot] != UINT64_MAX'
rare_fault checkpoint-of-unsynced-records commit/checkpoint.c \
    'flusher_durable(checkpointer->flusher)' 'flusher_appended(checkpointer->flusher)'
rare_fault loaded-header-goes-first commit/header.c '(file->loaded_copy + i) %' \
    '(file->loaded_copy + i + 1) %'
rare_fault readers-see-unsynced-commits commit/flush.c \
    $'if (flusher->relaxed || point->mark.sequence == flusher->durable.mark.sequence) {
        publish(flusher);' '{ flusher->pager->readers.published = point->version;'

# ---- The s-node is gone, or its bit has changed, by the time of zeroing ----

fault dropped-snode-is-not-secure graph/snode.c \
    'empty_snode(group, &place);' 'place.mode = 0; empty_snode(group, &place);'
fault clearing-the-bit-cancels-erasure graph/snode.c \
    'if ((mode & ~place.mode & TAGS_SECURE) != 0) {' \
    'extern uint64_t chunks_count(struct view *);
     extern struct chunk *chunk_edit(struct view *, uint64_t);
     extern void chunk_hint(struct view *, uint64_t, uint64_t);
     for (uint64_t i = 0; (mode & TAGS_SECURE) == 0 && i < chunks_count(group->view); i++) {
         chunk_edit(group->view, i)->stained |= chunk_edit(group->view, i)->dead;
         chunk_hint(group->view, i, HINT_STAINED);
     }
     if ((mode & ~place.mode & TAGS_SECURE) != 0) {'

# ---- The bit comes after the deletion ----

fault no-scrub graph/snode.c '(mode & ~place.mode & TAGS_SECURE) != 0' 'false'
fault names-are-left graph/vertex.c 'node->total_size : name_end' 'node->total_size : 0'
fault stained-slab-is-not-zeroed commit/writer.c 'if (stained.end != 0) {' 'if (false) {'
rare_fault segment-takes-stained-space heap/buddy.c \
    'find_chunks(buddy->view, chunks, true)' 'find_chunks(buddy->view, chunks, false)'
fault stained-space-is-given-back heap/retire.c \
    'chunk.free == UINT64_MAX && chunk.stained == 0' 'chunk.free == UINT64_MAX'

# ---- A node shares a sector with its neighbours ----

fault neighbours-are-rewritten commit/writer.c 'if (draft->by_call) {' \
    'if (draft->by_call) {
         uint8_t sector[512], zeroes[512] = {0};
         memcpy(sector, device->map + draft->offset / 512 * 512, 512);
         device_write(device, draft->offset / 512 * 512, zeroes, 512);
         device_write(device, draft->offset / 512 * 512, sector, 512);'
rare_fault sectors-are-taken-as-atomic commit/record.c \
    'sum = checksum(device->map + range.start, range.end - range.start, sum);' \
    'for (uint64_t at = range.start; at < range.end; at = round_up(at + 1, 512)) {
         sum = checksum(device->map + at, GRANULE_BYTES, sum);
     }'

# ---- A full disk ----

fault no-reserve commit/journal.c $'}\n    return journal_restart(journal, false);' '} return status;'
fault holes-are-not-filled device/space.c 'start < end ? allocate(device, start, end - start) : 0' '0'

# ---- The store and its keyring are two files ----

# shellcheck disable=SC2034 # mutate.sh reads it
workload=keys
fault keyring-sync-of-new-keys crypto/keyring_change.c \
    'TRY(keyfile_sync(&ring->file)); /* before any node' '/*'
fault keyring-sync-between-the-sides crypto/keyring_change.c \
    $'TRY(write_header(ring, side));\n    }' \
    'TRY(keyfile_write(&ring->file, side * PAGE_BYTES, &ring->header, sizeof ring->header));
     } TRY(keyfile_sync(&ring->file));'
fault keyring-sync-of-a-destruction crypto/keyring_change.c 'TRY(write_header(ring, side));' \
    'TRY(side == 0 ? write_header(ring, 0)
                   : keyfile_write(&ring->file, PAGE_BYTES, &ring->header, sizeof ring->header));'
rare_fault keyring-sync-of-rewrapped-keys crypto/keyring_change.c \
    'return keyfile_sync(&ring->file); /* before the header' 'return TAGS_OK; /*'
rare_fault keyring-sync-of-mended-sides crypto/keyring_change.c \
    $'}\n    return keyfile_sync(&ring->file);\n' '} return TAGS_OK;'
rare_fault keyring-rekey-is-not-finished crypto/keyring_change.c \
    'return rekeying ? finish_rekey(ring) : TAGS_OK;' 'return TAGS_OK;'
rare_fault keyring-header-is-not-steadied crypto/keyring_change.c \
    $'{\n    return write_header(ring, 1);' '{ return TAGS_OK;'
fault keyring-destruction-ahead-of-the-sync commit/upkeep.c \
    'TRY(reaper_gather(&upkeep->reaper, flusher));' \
    'TRY(reaper_gather(&upkeep->reaper, flusher)); TRY(reaper_destroy(&upkeep->reaper));'
rare_fault keyring-destruction-ignores-readers commit/upkeep.c ' || upkeep->reaper.held_back' ''
rare_fault keyring-every-deletion-dooms graph/snode.c '(place.mode & TAGS_SECURE) != 0 &&' ''

# ---- Personal data. CI spares itself the second build of tagkv that these take. ----

# shellcheck disable=SC2034 # mutate.sh reads them
part=tagkv workload=privacy
rare_fault privacy-sync-of-a-strict-log audit/log.c 'is_strict(db) && db->shared->relaxed ?' 'false ?'
rare_fault privacy-batched-log-is-late keeper.c '(void)audit_flush(owner);' ''
rare_fault privacy-sync-before-the-ledger office/ledger.c 'TRY(tags_flush(txn->db->store));' ''
rare_fault privacy-receipt-before-zeroing records/erase.c \
    $'TRY(tags_sync(db->store));\n    TRY(audit_flush' 'TRY(audit_flush'
rare_fault privacy-ledger-lacks-the-entry office/ledger.c 'notice != NULL ? put_next' 'false ? put_next'
rare_fault privacy-own-notice-is-applied office/reconcile.c 'TRY(leave_out_own(txn, arrears));' ''
rare_fault privacy-erasure-is-not-resumed database.c 'leavers, needs->has_records)' 'leavers, 0)'
rare_fault privacy-leaver-can-be-read records/erase.c \
    'return tags_set_mode(annex.group, link.dest, LEAVING_MODE);' 'return TAGS_OK;'
rare_fault privacy-expiry-is-not-awaited records/expire.c \
    'return keeper_expect(db, time_ms);' 'return TAGS_OK;'
