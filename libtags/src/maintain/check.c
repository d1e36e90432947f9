/* tags_check: every validator in turn, on one version. */
#include "commit/engine_check.h"
#include "graph/graph_check.h"
#include "heap/heap_check.h"

#include <errno.h>
#include <inttypes.h>

tags_status tags_check(tags_store *store, tags_reporter *report, void *context)
{
    struct engine *engine = &store->engine;
    tags_group *group = NULL;
    TRY(tags_begin_read(store, &group));
    struct audit audit = {.view = {.pager = &engine->pager,
                                   .version = group->view->version,
                                   .workspace = group->view->workspace},
                          .report = report,
                          .context = context};
    struct census census = {0};
    struct heap_root heap;
    header_check(engine, &audit);
    if (audit_read(&audit, ROOT_HEAP, "the heap's root", &heap) &&
        census_init(&census, &audit, heap.chunks)) {
        journal_check(engine, &census);
        graph_check(group, &census);
        heap_check(&census);
        erasure_check(engine, &audit);
    }
    census_destroy(&census);
    tags_abort(group);
    if (audit.findings > 0) {
        return fail(TAGS_DAMAGED,
                    "%s: damaged in %" PRIu64 " place%s, first at %s; `salvage` copies what is "
                    "intact",
                    engine->device.path, audit.findings, audit.findings == 1 ? "" : "s",
                    audit.first);
    }
    return audit.out_of_memory ? fail_system(ENOMEM, engine->device.path, "check") : TAGS_OK;
}
