/* Sessions: translated IDs, narrowed access and revocation. */
#include "support.h"

#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

static tags_session *open_session(tags_id from, unsigned access, uint64_t idle_ms)
{
    tags_session *session;
    OK(tags_open_session(store, from, access, idle_ms, &session));
    return session;
}

static tags_group *begin_in(tags_session *session, bool writing, tags_id *session_root)
{
    tags_group *group;
    OK(writing ? tags_session_begin(session, &group) : tags_session_begin_read(session, &group));
    OK(tags_root(group, session_root));
    return group;
}

TEST(test_session_works_under_its_root_with_ids_of_its_own)
{
    tags_id top;
    tags_id listed;
    tags_edge edge;
    tags_bytes bytes;
    size_t count;
    tags_group *group = begin();
    tags_id home = new_snode(group, TAGS_DEFAULT_MODE);
    OK(tags_commit(group));
    tags_session *session = open_session(home, TAGS_READ | TAGS_WRITE, 0);
    group = begin_in(session, true, &top);
    assert_false(tags_same_id(top, home));
    tags_id node = new_node(group, top, "node");
    tags_group *inner = begin_nested(group);
    OK(tags_create_edge(inner, top, named("a"), node));
    OK(tags_commit(inner));
    OK(tags_commit(group));

    group = begin_in(session, false, &top);
    assert_true(tags_same_id(follow(group, top, named("a")).dest, node));
    OK(tags_list_edges(group, top, &(tags_cursor){0}, false, &edge, 1, &count));
    assert_true(tags_same_id(edge.dest, node));
    OK(tags_list_nodes(group, top, &(tags_cursor){0}, &listed, 1, &count));
    assert_true(tags_same_id(listed, node));
    EXPECT(TAGS_BAD_ID, tags_get_dest(group, home, named("a"), &listed));
    tags_abort(group);

    group = begin_read();
    assert_leaf(group, home, named("a"), text("node"));
    EXPECT(TAGS_BAD_ID, tags_read(group, node, 0, &bytes));
    tags_abort(group);
    tags_close_session(session);
}

TEST(test_ids_of_a_session_are_dead_in_every_other)
{
    tags_id top;
    tags_bytes bytes;
    commit_leaf(named("a"), text("value"));
    tags_session *first = open_session(root, TAGS_READ, 0);
    tags_group *group = begin_in(first, false, &top);
    tags_id leaf = follow(group, top, named("a")).dest;
    tags_abort(group);
    for (int pass = 0; pass < 2; pass++) {
        if (pass == 1) {
            tags_close_session(first);
        }
        tags_session *other = open_session(root, TAGS_READ, 0);
        group = begin_in(other, false, &top);
        assert_leaf(group, top, named("a"), text("value"));
        EXPECT(TAGS_BAD_ID, tags_read(group, leaf, 0, &bytes));
        tags_abort(group);
        tags_close_session(other);
    }
}

TEST(test_closing_a_session_revokes_its_open_groups)
{
    tags_id top;
    tags_info info;
    tags_session *session = open_session(root, TAGS_READ | TAGS_WRITE, 0);
    tags_group *reader = begin_in(session, false, &top);
    tags_group *writer = begin_in(session, true, &top);
    put(writer, top, named("a"), text("value"));
    tags_close_session(session);
    EXPECT(TAGS_BAD_ID, tags_get_info(reader, top, &info));
    EXPECT(TAGS_BAD_ID, tags_commit(writer));
    tags_abort(reader);
    reader = begin_read();
    assert_false(follow(reader, root, named("a")).found);
    tags_abort(reader);
}

static atomic_int latecomer; /* its thread ID */

static void *begin_too_late(void *session)
{
    tags_group *group;
    tags_id top;
    latecomer = gettid();
    tags_status status = tags_session_begin(session, &group);
    EXPECT(TAGS_BAD_ID, status != TAGS_OK ? status : tags_root(group, &top));
    tags_abort(group);
    return NULL;
}

static bool is_asleep(int thread)
{
    char line[256];
    snprintf(line, sizeof line, "/proc/self/task/%d/stat", thread);
    FILE *file = fopen(line, "r");
    assert_true(file != NULL && fgets(line, sizeof line, file) != NULL);
    fclose(file);
    return strstr(line, ") S ") != NULL;
}

TEST(test_session_can_be_closed_while_a_thread_waits_to_begin_in_it)
{
    pthread_t thread;
    tags_session *session = open_session(root, TAGS_READ | TAGS_WRITE, 0);
    tags_group *turn = begin();
    assert_int_equal(pthread_create(&thread, NULL, begin_too_late, session), 0);
    for (unsigned naps = 0; naps < 10;
         naps = latecomer != 0 && is_asleep(latecomer) ? naps + 1 : 0) {
        usleep(1000);
    }
    tags_close_session(session);
    OK(tags_commit(turn));
    pthread_join(thread, NULL);
    commit_leaf(named("a"), text("the turn was given back"));
}

static void *write_until_revoked(void *session)
{
    tags_status status = TAGS_OK;
    while (status == TAGS_OK) {
        tags_group *group;
        tags_id top;
        status = tags_session_begin(session, &group);
        status = status != TAGS_OK ? status : tags_root(group, &top);
        status =
            status != TAGS_OK ? status : tags_put_leaf(group, top, named("a"), 0, text("b"), NULL);
        if (status == TAGS_OK) {
            status = tags_commit(group);
        } else {
            tags_abort(group);
        }
    }
    EXPECT(TAGS_BAD_ID, status);
    return NULL;
}

/* A group that stays open keeps the handle alive, so the close may fall anywhere in a begin. */
TEST(test_session_can_be_closed_at_any_moment_of_another_threads_groups)
{
    reopen(RELAXED);
    for (unsigned round = 0; round < 200; round++) {
        pthread_t thread;
        tags_id top;
        tags_session *session = open_session(root, TAGS_READ | TAGS_WRITE, 0);
        tags_group *keeper = begin_in(session, false, &top);
        assert_int_equal(pthread_create(&thread, NULL, write_until_revoked, session), 0);
        usleep(round);
        tags_close_session(session);
        pthread_join(thread, NULL);
        tags_abort(keeper);
    }
}

TEST(test_idle_session_ends)
{
    tags_group *group;
    tags_id top;
    tags_session *brief = open_session(root, TAGS_READ, 10);
    tags_session *patient = open_session(root, TAGS_READ, 3600000);
    usleep(50000);
    EXPECT(TAGS_BAD_ID, tags_session_begin_read(brief, &group));
    EXPECT(TAGS_BAD_ID, tags_session_begin_read(brief, &group));
    tags_abort(begin_in(patient, false, &top));
    tags_close_session(brief);
    tags_close_session(patient);
}

TEST(test_session_access_narrows_the_mode)
{
    tags_id top;
    tags_id dest;
    tags_group *group;
    commit_leaf(named("a"), text("value"));
    tags_session *session = open_session(root, TAGS_READ, 0);
    tags_status status = tags_session_begin(session, &group);
    if (status == TAGS_OK) {
        OK(tags_root(group, &top));
        EXPECT(TAGS_DENIED, tags_delete_edge(group, top, named("a")));
        EXPECT(TAGS_DENIED, tags_create_snode(group, TAGS_DEFAULT_MODE, &dest));
        tags_abort(group);
    } else {
        EXPECT(TAGS_DENIED, status);
    }
    tags_close_session(session);

    session = open_session(root, TAGS_WRITE, 0);
    group = begin_in(session, true, &top);
    put(group, top, named("b"), text("value"));
    EXPECT(TAGS_DENIED, tags_get_dest(group, top, named("a"), &dest));
    OK(tags_commit(group));
    tags_close_session(session);
}

TEST(test_session_cannot_administer_the_store)
{
    tags_id top;
    tags_id owner;
    tags_type found;
    tags_session *session = open_session(root, TAGS_READ | TAGS_WRITE, 0);
    tags_group *group = begin_in(session, true, &top);
    OK(tags_find_edge_type(group, "test", &found));
    EXPECT(TAGS_DENIED, tags_create_edge_type(group, "other", &found));
    EXPECT(TAGS_DENIED, tags_delete_edge_type(group, type));
    EXPECT(TAGS_DENIED, tags_set_mode(group, top, TAGS_READ));
    EXPECT(TAGS_DENIED, tags_snode_of(group, new_node(group, top, "node"), &owner));
    tags_abort(group);
    tags_close_session(session);
}

TEST(test_session_needs_a_real_root_and_a_known_access)
{
    tags_session *session;
    EXPECT(TAGS_BAD_ID, tags_open_session(store, (tags_id){1, 2}, TAGS_READ, 0, &session));
    EXPECT(TAGS_INVALID, tags_open_session(store, root, TAGS_SECURE, 0, &session));
}

int main(int argc, char **argv)
{
    const struct CMUnitTest cases[] = {
        CASE(test_session_works_under_its_root_with_ids_of_its_own),
        CASE(test_ids_of_a_session_are_dead_in_every_other),
        CASE(test_closing_a_session_revokes_its_open_groups),
        CASE(test_session_can_be_closed_while_a_thread_waits_to_begin_in_it),
        CASE(test_session_can_be_closed_at_any_moment_of_another_threads_groups),
        CASE(test_idle_session_ends),
        CASE(test_session_access_narrows_the_mode),
        CASE(test_session_cannot_administer_the_store),
        CASE(test_session_needs_a_real_root_and_a_known_access),
    };
    return RUN_CASES(cases, argc, argv);
}
