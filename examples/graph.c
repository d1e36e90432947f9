/* Stores a person with two facts under an s-node of her own, reads them back, and forgets her. */
#include <tags/tags.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAGIC_PERSON = 1,
    MAGIC_TEXT = 2,
};

static void check(tags_status status)
{
    if (status != TAGS_OK) {
        fprintf(stderr, "graph: %s\n", tags_message());
        exit(2);
    }
}

static tags_bytes text(const char *string)
{
    return (tags_bytes){string, strlen(string)};
}

static tags_label named(tags_type type, const char *name)
{
    return tags_named(type, name, strlen(name));
}

/* root --"ada"--> her s-node --0--> her node --"born", "wrote"--> leaves */
static tags_type remember(tags_store *store)
{
    tags_group *group;
    tags_type has;
    tags_id root;
    tags_id owner;
    tags_id person;
    check(tags_begin(store, &group));
    tags_status status = tags_find_edge_type(group, "has", &has);
    check(status == TAGS_NOT_FOUND ? tags_create_edge_type(group, "has", &has) : status);
    check(tags_root(group, &root));
    check(tags_create_snode(group, TAGS_DEFAULT_MODE, &owner));
    check(tags_create_node(group, owner, MAGIC_PERSON, text("Ada Lovelace"), &person));
    check(tags_create_edge(group, root, named(has, "ada"), owner));
    check(tags_create_edge(group, owner, tags_numbered(has, 0), person));
    check(tags_put_leaf(group, person, named(has, "born"), MAGIC_TEXT, text("1815"), NULL));
    check(tags_put_leaf(group, person, named(has, "wrote"), MAGIC_TEXT, text("Note G"), NULL));
    check(tags_commit(group)); /* all of it, or none, survives power loss */
    return has;
}

static void print(tags_store *store, tags_type has)
{
    tags_group *group;
    tags_id id;
    tags_bytes name;
    check(tags_begin_read(store, &group));
    check(tags_root(group, &id));
    check(tags_get_dest(group, id, named(has, "ada"), &id));
    check(tags_get_dest(group, id, tags_numbered(has, 0), &id));
    check(tags_read(group, id, MAGIC_PERSON, &name));
    printf("%.*s\n", (int)name.size, (const char *)name.data);

    for (tags_cursor cursor = {0}; !cursor.done;) {
        tags_edge edges[16];
        size_t count;
        check(tags_list_edges(group, id, &cursor, true, edges, 16, &count));
        for (const tags_edge *edge = edges; edge < edges + count; edge++) {
            printf("  %.*s: %.*s\n", (int)edge->label.name.size,
                   (const char *)edge->label.name.data, (int)edge->bytes.size,
                   (const char *)edge->bytes.data);
        }
    }
    tags_abort(group); /* `name` and `edges` pointed into the store until here */
}

static void forget(tags_store *store, tags_type has)
{
    tags_group *group;
    tags_id root;
    tags_id owner;
    check(tags_begin(store, &group));
    check(tags_root(group, &root));
    check(tags_get_dest(group, root, named(has, "ada"), &owner));
    check(tags_delete_edge(group, root, named(has, "ada")));
    check(tags_drop_snode(group, owner));
    check(tags_commit(group));
    check(tags_sync(store)); /* her bytes are now zero on the device */
}

int main(int argc, char **argv)
{
    if (argc != 2) {
        fprintf(stderr, "Usage: %s STORE\n", argv[0]);
        return 2;
    }
    tags_store *store;
    tags_options options = TAGS_OPTIONS_INIT;
    options.create = true;
    options.application = "graph-example";
    check(tags_open(argv[1], &options, &store));
    tags_type has = remember(store);
    print(store, has);
    forget(store, has);
    check(tags_close(store));
    return 0;
}
