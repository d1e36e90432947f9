/* The checking and copying of databases. */
#include "database.h"

tags_status tagkv_count_keys(tags_store *store, uint64_t *keys)
{
    tagkv db = {.store = store};
    tags_group *group = NULL;
    tags_info info = {0};
    tags_status status = tagkv_find_namespace(&db);
    if (status == TAGS_OK) {
        status = tags_begin_read(store, &group);
    }
    if (status == TAGS_OK) {
        status = tags_get_info(group, db.keys, &info);
    }
    tags_abort(group);
    *keys = info.edges;
    return status == TAGS_NOT_FOUND ? TAGS_OK : status;
}

/* What the counts say of a graph. Once tags_check has vouched for them, they say all. */
struct shape {
    tags_stats store;
    tags_info root;
    tags_info keys; /* zeroes if there is no namespace */
};

static tags_status measure(tags_store *store, struct shape *shape)
{
    tagkv db = {.store = store};
    tags_group *group = NULL;
    tags_id root;
    tags_status found = tagkv_find_namespace(&db);
    tags_status status = found == TAGS_NOT_FOUND ? TAGS_OK : found;
    if (status == TAGS_OK) {
        status = tags_get_stats(store, &shape->store);
    }
    if (status == TAGS_OK) {
        status = tags_begin_read(store, &group);
    }
    if (status == TAGS_OK) {
        status = tags_root(group, &root);
    }
    if (status == TAGS_OK) {
        status = tags_get_info(group, root, &shape->root);
    }
    if (status == TAGS_OK && found == TAGS_OK) {
        status = tags_get_info(group, db.keys, &shape->keys);
    }
    tags_abort(group);
    return status;
}

tags_status tagkv_check_graph(tags_store *store, tags_reporter *report, void *context)
{
    struct shape shape = {0};
    tags_status status = measure(store, &shape);
    if (status != TAGS_OK) {
        return status;
    }
    uint64_t namespaces = shape.keys.is_snode;
    const struct {
        bool holds;
        const char *finding;
    } rules[] = {
        {shape.root.edges == namespaces && shape.root.nodes == 0,
         "the root has something other than the edge to the namespace"},
        {shape.store.snodes == 1 + namespaces, "an s-node is neither the root nor the namespace"},
        {shape.store.edge_types == namespaces, "an edge type is not that of the keys"},
        {namespaces == 0 || shape.keys.mode == TAGS_DEFAULT_MODE,
         "the namespace is not readable, writable and secure"},
        {shape.keys.nodes == shape.keys.edges, "the namespace has something other than pairs"},
    };
    for (size_t i = 0; i < sizeof rules / sizeof *rules; i++) {
        if (!rules[i].holds && report != NULL) {
            report(context, rules[i].finding);
        }
        status = rules[i].holds ? status : TAGS_DAMAGED;
    }
    return status;
}

tags_status tagkv_check(tagkv *db, tags_reporter *report, void *context)
{
    TRY(require_owner(db));
    tags_status status = tags_check(db->store, report, context);
    return status == TAGS_OK ? tagkv_check_graph(db->store, report, context) : status;
}

tags_status tagkv_compact(tagkv *db)
{
    TRY(require_owner(db));
    return tags_compact(db->store);
}
