/* Random work on two namespaces, which must match the model after every step. */
#include "model.h"

#include <inttypes.h>

#define SEEDS 6
#define STEPS 250

static const char *const names[] = {TAGKV_DEFAULT_NAMESPACE, "second"};
static tagkv *handles[COUNT(names)];
static struct model models[COUNT(names)];
static uint64_t seed;

static size_t below(size_t bound)
{
    return random_below(&seed, bound);
}

static unsigned few_terms(void)
{
    size_t half = below(1U << TERMS);
    return (unsigned)(half & below(1U << TERMS));
}

/* Lengths of every scale, so that an index of expiries is met at each of its levels. */
static uint64_t some_time(void)
{
    return 1 + below((size_t)1 << below(34));
}

static struct amendment some_amendment(void)
{
    const uint64_t expiries[] = {0,
                                 0,
                                 0,
                                 TAGKV_NEVER,
                                 TAGKV_BY_DEFAULT,
                                 calendar_now() + some_time(),
                                 calendar_now() + some_time(),
                                 calendar_now() + below(20) - 2};
    if (below(4) == 0) {
        return (struct amendment){.subject = SUBJECTS};
    }
    struct amendment amendment = {.subject = below(SUBJECTS + 1)};
    amendment.expires_ms = expiries[below(COUNT(expiries))];
    amendment.clear = below(4) == 0 ? (unsigned)below(32) << TAGKV_PURPOSE : 0;
    amendment.add = below(3) == 0 ? 0 : few_terms();
    amendment.remove = below(3) == 0 ? few_terms() & ~amendment.add : 0;
    return amendment;
}

static struct question some_question(void)
{
    struct question question = {0};
    while (question.subject == 0 && question.terms == 0 && question.expires_before_ms == 0) {
        question.subject = below(2) * below(SUBJECTS);
        for (size_t terms = below(3); terms > 0; terms--) {
            question.terms |= 1U << below(TERMS);
        }
        question.expires_before_ms = below(3) == 0 ? calendar_now() + some_time() : 0;
    }
    return question;
}

static uint64_t delete_matches(struct model *model, struct question question)
{
    uint64_t count = 0;
    for (struct row *row = model->rows; row < model->rows + KEYS; row++) {
        count += model_matches(row, question);
        row->present &= !model_matches(row, question);
    }
    return count;
}

/* ---- In a transaction ---- */

static void write_batch(struct model *model, tagkv_txn *txn)
{
    enum {
        MOST = 8
    };
    tagkv_change changes[MOST];
    tagkv_metadata metadata[MOST];
    tagkv_term room[MOST][2 * TERMS];
    bool found[MOST];
    struct model after = *model;
    bool plain = below(4) == 0;
    size_t count = 1 + below(MOST);
    for (size_t i = 0; i < count; i++) {
        size_t key = below(KEYS);
        struct row *row = &after.rows[key];
        struct amendment amendment =
            plain ? (struct amendment){.subject = SUBJECTS} : some_amendment();
        found[i] = row->present;
        model_amend(&after, row, amendment);
        row->value_seed = below(SIZE_MAX);
        row->value_size = below(below(12) == 0 ? 80 * KIB : 150);
        metadata[i] = model_metadata(amendment, room[i]);
        changes[i] = (tagkv_change){.key = model_key(key),
                                    .value = noise(row->value_seed, row->value_size),
                                    .remove = below(6) == 0};
        row->present &= !changes[i].remove;
    }
    bool over = model->max_keys != 0 && model_count(&after) > model->max_keys &&
                model_count(&after) > model_count(model);
    EXPECT(over ? TAGS_LIMIT : TAGS_OK,
           plain ? tagkv_txn_write(txn, changes, count)
                 : tagkv_txn_write_records(txn, changes, metadata, count));
    for (size_t i = 0; i < count && !over; i++) {
        assert_int_equal(changes[i].found, found[i]);
    }
    *model = over ? *model : after;
}

static void amend_one(struct model *model, tagkv_txn *txn)
{
    tagkv_term room[2 * TERMS];
    size_t key = below(KEYS);
    struct amendment amendment = some_amendment();
    tagkv_metadata metadata = model_metadata(amendment, room);
    bool present = model->rows[key].present;
    assert_int_equal(tagkv_txn_amend(txn, model_key(key), &metadata),
                     present ? TAGS_OK : TAGS_NOT_FOUND);
    if (present) {
        model_amend(model, &model->rows[key], amendment);
    }
}

static void amend_all(struct model *model, tagkv_txn *txn)
{
    tagkv_term room[3 * TERMS];
    struct question question = some_question();
    struct amendment amendment = some_amendment();
    tagkv_query query = model_query(question, room);
    tagkv_metadata metadata = model_metadata(amendment, room + TERMS);
    uint64_t count = 0;
    OK(tagkv_txn_amend_all(txn, &query, &metadata, &count));
    for (struct row *row = model->rows; row < model->rows + KEYS; row++) {
        if (model_matches(row, question)) {
            model_amend(model, row, amendment);
            count--;
        }
    }
    assert_int_equal(count, 0);
}

static void rename_one(struct model *model, tagkv_txn *txn)
{
    size_t from = below(KEYS);
    size_t to = below(8) == 0 ? from : below(KEYS);
    struct row moved = model->rows[from];
    assert_int_equal(tagkv_txn_rename(txn, model_key(from), model_key(to)),
                     moved.present ? TAGS_OK : TAGS_NOT_FOUND);
    if (moved.present) {
        model->rows[from].present = false;
        model->rows[to] = moved;
    }
}

static void object(struct model *model, tagkv_txn *txn)
{
    size_t subject = 1 + below(SUBJECTS - 1);
    size_t purpose = below(PURPOSES);
    unsigned bit = 1U << (PURPOSES + purpose);
    unsigned set = below(2) == 0 ? bit : 0;
    OK(tagkv_txn_object(txn, subject_names[subject], all_terms[purpose].text, set != 0));
    model->objections[subject] = (model->objections[subject] & ~bit) | set;
    for (struct row *row = model->rows; row < model->rows + KEYS; row++) {
        row->terms = row->subject == subject ? (row->terms & ~bit) | set : row->terms;
    }
}

static void delete_found(struct model *model, tagkv_txn *txn)
{
    tagkv_term room[TERMS];
    struct question question = some_question();
    tagkv_query query = model_query(question, room);
    uint64_t count = 0;
    for (tagkv_search search = {0}; !search.done;) {
        OK(tagkv_txn_delete_some(txn, &query, &search, &count));
    }
    assert_int_equal(count, delete_matches(model, question));
}

static void delete_range(struct model *model, tagkv_txn *txn)
{
    size_t from = below(KEYS - 3);
    uint64_t count;
    OK(tagkv_txn_delete_range(
        txn, &(tagkv_range){.from = model_key(from), .to = model_key(from + 3)}, &count));
    for (struct row *row = model->rows + from; row < model->rows + from + 3; row++) {
        count -= row->present;
        row->present = false;
    }
    assert_int_equal(count, 0);
}

static void search(struct model *model, tagkv_txn *txn)
{
    size_t purpose = below(2) == 0 ? PURPOSES : below(PURPOSES);
    model_compare_search(model, txn, purpose, some_question());
}

static void compare(struct model *model, tagkv_txn *txn)
{
    model_compare(model, txn, below(PURPOSES + 1));
}

static void savepoint(struct model *model, tagkv_txn *txn);

static void edit_and_end(struct model *model, tagkv_txn *txn)
{
    static void (*const edits[])(struct model *, tagkv_txn *) = {
        write_batch, write_batch,  write_batch,  write_batch, write_batch, write_batch,
        amend_one,   amend_one,    amend_all,    rename_one,  rename_one,  object,
        search,      delete_found, delete_range, compare,     savepoint};
    struct model before = *model;
    for (size_t left = below(7); left > 0; left--) {
        edits[below(COUNT(edits))](model, txn);
    }
    if (below(5) == 0) {
        tagkv_abort(txn);
        *model = before;
    } else {
        OK(tagkv_commit(txn));
    }
}

static void savepoint(struct model *model, tagkv_txn *txn)
{
    tagkv_txn nested;
    OK(tagkv_txn_nest(txn, &nested));
    edit_and_end(model, &nested);
}

/* ---- Between transactions ---- */

static void attach(void)
{
    for (size_t i = 0; i < COUNT(names); i++) {
        OK(tagkv_open_namespace(db, text(names[i]), &handles[i]));
    }
}

static void detach(void)
{
    for (size_t i = 0; i < COUNT(names); i++) {
        tagkv_detach(handles[i]);
    }
}

static void compare_snapshot(size_t ns)
{
    tagkv_txn txn;
    OK(tagkv_begin_read(handles[ns], &txn));
    compare(&models[ns], &txn);
    search(&models[ns], &txn);
    search(&models[ns], &txn);
    tagkv_abort(&txn);
}

static void switch_to(const char *path, enum open_mode mode)
{
    detach();
    open_database(path, mode);
    attach();
    compare_snapshot(0);
    compare_snapshot(1);
}

static void transact(size_t ns)
{
    tagkv_txn txn;
    OK(tagkv_begin(handles[ns], &txn));
    edit_and_end(&models[ns], &txn);
}

static void pass_time(size_t ns)
{
    (void)ns;
    calendar_advance(some_time());
    model_expire(&models[0]);
    model_expire(&models[1]);
}

static void erase(size_t ns)
{
    tagkv_term room[TERMS];
    struct question question = some_question();
    tagkv_query query = model_query(question, room);
    tagkv_receipt receipt;
    OK(tagkv_sync(db)); /* or the receipt would count expired records that it met */
    OK(tagkv_erase(handles[ns], &query, &receipt));
    assert_int_equal(receipt.records, delete_matches(&models[ns], question));
    if (question.terms == 0 && question.expires_before_ms == 0) {
        models[ns].objections[question.subject] = 0;
    }
}

static void set_ttl(size_t ns)
{
    size_t purpose = below(PURPOSES + 1);
    models[ns].ttl_ms[purpose] = below(2) == 0 ? 0 : some_time();
    OK(tagkv_set_ttl(db, text(names[ns]), purpose == PURPOSES ? NULL : all_terms[purpose].text,
                     models[ns].ttl_ms[purpose]));
}

static void set_quota(size_t ns)
{
    models[ns].max_keys = below(2) * below(KEYS);
    OK(tagkv_set_namespace(db, text(names[ns]),
                           &(tagkv_settings){.max_keys = models[ns].max_keys}));
}

static void maintain(size_t ns)
{
    switch (below(5)) {
    case 0:
        OK(tagkv_backup(db, COPY, TAGS_REPLACE));
        switch_to(COPY, READ_ONLY);
        switch_to(DATABASE, RELAXED);
        break;
    case 1:
        switch_to(DATABASE, READ_ONLY);
        pass_time(ns);
        compare_snapshot(ns);
        switch_to(DATABASE, RELAXED);
        break;
    case 2:
        OK(tagkv_compact(db));
        break;
    default:
        OK(below(2) == 0 ? tagkv_drop_order(handles[ns]) : tagkv_build_order(handles[ns]));
    }
    OK(tagkv_check(db, print_finding, NULL));
}

/* Every other seed is audited, which must change no answer. */
static void test_namespaces_match_the_model(void **state)
{
    static void (*const steps[])(size_t) = {transact, transact,  transact,  transact,  transact,
                                            transact, transact,  transact,  transact,  transact,
                                            transact, transact,  pass_time, pass_time, erase,
                                            set_ttl,  set_quota, maintain};
    seed = *(uint64_t *)*state;
    print_message("seed %" PRIu64 "\n", seed);
    set_audit(seed % 2 == 0 ? TAGKV_BATCHED : TAGKV_UNAUDITED);
    memset(models, 0, sizeof models);
    OK(tagkv_create_namespace(db, text(names[1]), NULL));
    attach();
    for (size_t step = 0; step < STEPS; step++) {
        size_t ns = below(COUNT(names));
        steps[below(COUNT(steps))](ns);
        compare_snapshot(ns);
    }
    detach();
}

int main(int argc, char **argv)
{
    uint64_t seeds[SEEDS];
    struct CMUnitTest cases[SEEDS];
    for (size_t i = 0; i < SEEDS; i++) {
        seeds[i] = first_seed() + i;
        cases[i] = (struct CMUnitTest)CASE(test_namespaces_match_the_model);
        cases[i].initial_state = &seeds[i];
    }
    return RUN_BOTH_WAYS(cases, argc, argv);
}
