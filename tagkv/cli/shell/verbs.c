#include "verbs.h"

#include <stdio.h>

#include "cli/escape.h"
#include "cli/report.h"
#include "cli/signals.h"
#include "formats/text.h"
#include "range.h"
#include "sorted.h"

static exit_code code_for(bool ok)
{
    return ok ? EXIT_OK : EXIT_ERROR;
}

/* ---- Keys ---- */

static exit_code code_for_key(const session *shell, tags_bytes key, tags_status status)
{
    if (status != TAGS_NOT_FOUND) {
        return code_for(succeeded(status));
    }
    report_missing_key(shell->work.call, key);
    return EXIT_MISSING;
}

static exit_code run_get(session *shell, const words *line)
{
    tags_bytes key = words_at(line, 1);
    tags_bytes value = {0};
    exit_code code = session_begin_step(shell, STORE_READ)
                         ? code_for_key(shell, key, tagkv_txn_get(&shell->work.txn, key, &value))
                         : EXIT_ERROR;
    if (code == EXIT_OK) {
        output_text(&shell->out, value, true);
        buffer_append_string(&shell->out.pending, "\n");
    }
    return session_end_step(shell, STORE_READ, code != EXIT_ERROR) ? code : EXIT_ERROR;
}

static exit_code run_put(session *shell, const words *line)
{
    bool ok = session_begin_step(shell, STORE_CREATE) &&
              succeeded(tagkv_txn_put(&shell->work.txn, words_at(line, 1), words_at(line, 2)));
    return code_for(session_end_step(shell, STORE_CREATE, ok));
}

static exit_code run_del(session *shell, const words *line)
{
    exit_code worst = code_for(session_begin_step(shell, STORE_WRITE));
    for (size_t i = 1; worst != EXIT_ERROR && i < line->count; i++) {
        tags_bytes key = words_at(line, i);
        exit_code code = code_for_key(shell, key, tagkv_txn_delete(&shell->work.txn, key));
        worst = code > worst ? code : worst;
    }
    return session_end_step(shell, STORE_WRITE, worst != EXIT_ERROR) ? worst : EXIT_ERROR;
}

static void add_key(void *pending, tags_bytes key)
{
    words_quote(pending, key);
    buffer_append_string(pending, "\n");
}

static exit_code list_keys(session *shell, const tagkv_range *range)
{
    sorted_listing list = {.range = *range,
                           .limit = UINT64_MAX,
                           .out = &shell->out,
                           .add_key = add_key,
                           .context = &shell->out.pending};
    bool ok = range_check(range, "FROM", "TO");
    while (ok && !list.done) {
        ok = (shell->in_transaction ||
              workspace_read_in_order(&shell->work, buffer_bytes(&shell->namespace))) &&
             sorted_gather(&list, &shell->work);
        ok = session_end_step(shell, STORE_READ, ok) &&
             (list.done || (session_rest(shell) && !signals_interrupted()));
    }
    buffer_free(&list.resume);
    return code_for(ok);
}

static tags_bytes optional_word(const words *line, size_t index)
{
    return index < line->count ? words_at(line, index) : (tags_bytes){0};
}

static exit_code run_list(session *shell, const words *line)
{
    return list_keys(shell, &(tagkv_range){.prefix = optional_word(line, 1)});
}

static exit_code run_range(session *shell, const words *line)
{
    return list_keys(shell,
                     &(tagkv_range){.from = words_at(line, 1), .to = optional_word(line, 2)});
}

/* ---- Namespaces and transactions ---- */

static exit_code run_use(session *shell, const words *line)
{
    tags_bytes name = words_at(line, 1);
    bool ok = (shell->in_transaction || workspace_begin(&shell->work, STORE_READ)) &&
              workspace_enter(&shell->work, name, false);
    if (!session_end_step(shell, STORE_READ, ok)) {
        return EXIT_ERROR;
    }
    shell->namespace.size = 0;
    return code_for(buffer_append(&shell->namespace, name.data, name.size));
}

static exit_code run_begin(session *shell, const words *line)
{
    (void)line;
    if (shell->in_transaction) {
        return code_for(report("a transaction is open already"));
    }
    shell->in_transaction = session_begin_step(shell, STORE_CREATE);
    return code_for(session_end_step(shell, STORE_CREATE, shell->in_transaction));
}

static exit_code end_transaction(session *shell, bool commit)
{
    if (!shell->in_transaction) {
        return code_for(report("no transaction is open; 'begin' opens one"));
    }
    shell->in_transaction = false;
    return code_for(workspace_end(&shell->work, commit) == commit);
}

static exit_code run_commit(session *shell, const words *line)
{
    (void)line;
    return end_transaction(shell, true);
}

static exit_code run_abort(session *shell, const words *line)
{
    (void)line;
    return end_transaction(shell, false);
}

/* ---- The shell itself ---- */

static exit_code run_help(session *shell, const words *line)
{
    (void)line;
    for (const verb *each = verbs; each->name != NULL; each++) {
        char row[128];
        snprintf(row, sizeof row, "%-6s %-10s %s\n", each->name, each->synopsis, each->summary);
        buffer_append_string(&shell->out.pending, row);
    }
    buffer_append_string(&shell->out.pending,
                         "Quote with '...' or \"...\". Outside '...', \\xNN is any byte.\n");
    return EXIT_OK;
}

static exit_code run_quit(session *shell, const words *line)
{
    (void)line;
    shell->has_quit = true;
    return EXIT_OK;
}

const verb verbs[] = {
    {"get", run_get, 1, 1, KEY_OPERAND, "KEY", "print a value and a newline"},
    {"put", run_put, 2, 2, KEY_OPERAND, "KEY VALUE", "set a key"},
    {"del", run_del, 1, SIZE_MAX, KEY_OPERANDS, "KEY...", "delete keys and erase their bytes"},
    {"list", run_list, 0, 1, KEY_OPERAND, "[PREFIX]", "print keys in order"},
    {"range", run_range, 1, 2, KEY_OPERANDS, "FROM [TO]", "print the keys from FROM to before TO"},
    {"use", run_use, 1, 1, NAMESPACE_OPERAND, "NAMESPACE", "work in another namespace"},
    {"begin", run_begin, 0, 0, NO_OPERAND, "", "open a transaction; other processes wait for it"},
    {"commit", run_commit, 0, 0, NO_OPERAND, "", "keep its changes"},
    {"abort", run_abort, 0, 0, NO_OPERAND, "", "drop and erase them"},
    {"help", run_help, 0, 0, NO_OPERAND, "", "print this"},
    {"quit", run_quit, 0, 0, NO_OPERAND, "", "leave; so do exit and Ctrl-D"},
    {0},
};

const verb *verb_find(tags_bytes name)
{
    name = text_is(name, "exit") ? text_of("quit") : name;
    for (const verb *each = verbs; each->name != NULL; each++) {
        if (text_is(name, each->name)) {
            return each;
        }
    }
    return NULL;
}

static exit_code run_words(session *shell, const words *line)
{
    const verb *chosen = verb_find(words_at(line, 0));
    if (chosen == NULL) {
        return code_for(
            report("unknown command '%s'; 'help' lists them", excerpt_of(words_at(line, 0)).text));
    }
    bool too_few = line->count - 1 < chosen->least_arguments;
    if (too_few || line->count - 1 > chosen->most_arguments) {
        return code_for(report("too %s; usage: %s %s",
                               too_few ? "few arguments" : "many arguments (quote any spaces)",
                               chosen->name, chosen->synopsis));
    }
    return chosen->run(shell, line);
}

exit_code verbs_run_line(session *shell, tags_bytes text)
{
    words line = {0};
    exit_code code = EXIT_ERROR;
    split_result result = words_split(&line, text);
    if (result == SPLIT_OK) {
        code = line.count > 0 ? run_words(shell, &line) : EXIT_OK;
    } else if (result == SPLIT_OPEN_QUOTE) {
        report("a quote is not closed; write a line break as \\n");
    } else if (result == SPLIT_BAD_ESCAPE) {
        report(
            "a backslash must start \\xNN, \\n, \\r, \\t or \\0, or keep a space or punctuation");
    }
    words_free(&line);
    return code;
}
