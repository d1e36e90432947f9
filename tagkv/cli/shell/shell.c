/* `tagkv shell`: commands from a terminal, which goes on after an error, or from a script. */
#include <signal.h>
#include <unistd.h>

#include "cli/console.h"
#include "cli/report.h"
#include "cli/signals.h"
#include "editor.h"
#include "formats/text.h"
#include "privacy/options.h"
#include "verbs.h"

static exit_code converse(session *shell, editor *terminal)
{
    while (!shell->has_quit) {
        tags_bytes line;
        input_result next = editor_read(terminal, &line);
        if (next == INPUT_LINE) {
            verbs_run_line(shell, line);
        } else if (!signals_interrupted()) {
            return next == INPUT_END ? EXIT_OK : EXIT_ERROR;
        }
        if (signals_interrupted()) {
            session_abort(shell, "interrupted");
            if (!signals_dismiss_interrupt()) {
                return EXIT_ERROR;
            }
        }
        if (!session_rest(shell)) {
            return EXIT_ERROR;
        }
    }
    return EXIT_OK;
}

static exit_code run_terminal(session *shell)
{
    editor *terminal = editor_open(shell);
    exit_code code = terminal != NULL ? converse(shell, terminal) : EXIT_ERROR;
    editor_close(terminal);
    return code;
}

/* Stops at an error, or a later `commit` would keep half of what was meant. */
static exit_code follow(session *shell, input *script)
{
    exit_code worst = EXIT_OK;
    while (!shell->has_quit) {
        /* While lines are at hand, the store stays open from one to the next. */
        bool may_wait = !input_holds_line(script) || output_is_full(&shell->out);
        if (signals_interrupted() || (may_wait && !session_rest(shell))) {
            return EXIT_ERROR;
        }
        tags_bytes line;
        input_result next = input_next_line(script, &line);
        if (next != INPUT_LINE) {
            return next == INPUT_END ? worst : EXIT_ERROR;
        }
        text_take_byte_order_mark(&line);
        exit_code code = verbs_run_line(shell, line);
        if (code == EXIT_ERROR) {
            input_report(script, script->line_number, "stopped here");
            return code;
        }
        worst = code > worst ? code : worst;
    }
    return worst;
}

static exit_code run_script(session *shell)
{
    input script;
    if (!input_open(&script, "-")) {
        return EXIT_ERROR;
    }
    exit_code code = follow(shell, &script);
    input_close(&script);
    return code;
}

exit_code command_shell(const invocation *call)
{
    session shell = {.work.call = call, .out = output_open()};
    tags_bytes name = namespace_named_by(call);
    if (!option_text(call, &purpose_option, &shell.work.purpose) ||
        !buffer_append(&shell.namespace, name.data, name.size)) {
        return EXIT_ERROR;
    }
    signals_defer_interrupts();
    signal(SIGPIPE, SIG_IGN); /* dying of it would leave a transaction's bytes unerased */
    bool is_terminal =
        isatty(console_descriptor(STDIN_FILENO)) && isatty(console_descriptor(STDERR_FILENO));
    exit_code code = is_terminal ? run_terminal(&shell) : run_script(&shell);
    if (shell.in_transaction) {
        session_abort(&shell, "the shell ended before 'commit'");
        code = EXIT_ERROR;
    }
    bool ok = session_rest(&shell);
    ok = output_close(&shell.out) && ok;
    buffer_free(&shell.namespace);
    signals_deliver_interrupt();
    return ok ? code : EXIT_ERROR;
}
