#include "editor.h"

#include <errno.h>
#include <histedit.h>
#include <langinfo.h>
#include <locale.h>
#include <stdlib.h>
#include <unistd.h>
#include <unistr.h>

#include "cli/console.h"
#include "cli/report.h"
#include "cli/signals.h"
#include "complete.h"
#include "formats/text.h"
#include "words.h"

enum {
    HISTORY_LINES = 1000
};

struct editor {
    session *shell;
    EditLine *line;
    History *history;
    buffer prompt;
};

static editor *editor_of(EditLine *line)
{
    void *terminal = NULL;
    el_get(line, EL_CLIENTDATA, &terminal);
    return terminal;
}

static char *on_prompt(EditLine *line)
{
    editor *terminal = editor_of(line);
    const session *shell = terminal->shell;
    buffer *prompt = &terminal->prompt;
    prompt->size = 0;
    words_quote(prompt, buffer_bytes(&shell->namespace));
    buffer_append_string(prompt, shell->in_transaction ? " (transaction)> " : "> ");
    static char plain[] = "> ";
    return buffer_append(prompt, "", 1) ? prompt->data : plain;
}

static void replace_word(EditLine *line, tags_bytes typed, const completion *found)
{
    buffer word = {0};
    words_quote(&word, buffer_bytes(&found->common));
    buffer_append_string(&word, found->count == 1 ? " " : "");
    if (buffer_append(&word, "", 1)) {
        el_deletestr(line, (int)u8_mbsnlen(typed.data, typed.size));
        el_insertstr(line, word.data);
    }
    buffer_free(&word);
}

static unsigned char on_tab(EditLine *line, int key)
{
    (void)key;
    const LineInfo *info = el_line(line);
    tags_bytes text = {info->buffer, (size_t)(info->cursor - info->buffer)};
    completion found = complete(editor_of(line)->shell, text);
    unsigned char action = CC_REDISPLAY;
    if (found.count == 1 || found.common.size > found.typed_size) {
        replace_word(line,
                     (tags_bytes){info->buffer + found.word_start, text.size - found.word_start},
                     &found);
    } else if (found.count > 1) {
        fprintf(console_stream(STDERR_FILENO), "\n%.*s", (int)found.listing.size,
                found.listing.data);
    } else {
        action = CC_REFRESH_BEEP;
    }
    completion_free(&found);
    return action;
}

/* In any other locale, libedit would drop or recode what is not ASCII. */
static void use_utf8(void)
{
    if (setlocale(LC_CTYPE, "") == NULL || strcmp(nl_langinfo(CODESET), "UTF-8") != 0) {
        setlocale(LC_CTYPE, "C.UTF-8");
    }
}

editor *editor_open(session *shell)
{
    use_utf8();
    editor *terminal = calloc(1, sizeof *terminal);
    if (terminal != NULL) {
        terminal->shell = shell;
        terminal->history = history_init();
        /* Prompts go to standard error, so that results alone can be sent to a file. */
        FILE *screen = console_stream(STDERR_FILENO);
        int shown = console_descriptor(STDERR_FILENO);
        terminal->line = el_init_fd(program_name, console_stream(STDIN_FILENO), screen, screen,
                                    console_descriptor(STDIN_FILENO), shown, shown);
    }
    if (terminal == NULL || terminal->history == NULL || terminal->line == NULL) {
        editor_close(terminal);
        report("out of memory");
        return NULL;
    }
    HistEvent event;
    history(terminal->history, &event, H_SETSIZE, HISTORY_LINES);
    history(terminal->history, &event, H_SETUNIQUE, 1);
    el_set(terminal->line, EL_CLIENTDATA, terminal);
    el_set(terminal->line, EL_EDITOR, "emacs");
    el_set(terminal->line, EL_HIST, history, terminal->history);
    el_set(terminal->line, EL_PROMPT, on_prompt);
    /* The narrow call would leak its copies of these strings. */
    el_wset(terminal->line, EL_ADDFN, L"complete", L"Complete a word", on_tab);
    el_set(terminal->line, EL_BIND, "^I", "complete", NULL);
    return terminal;
}

void editor_close(editor *terminal)
{
    if (terminal == NULL) {
        return;
    }
    if (terminal->line != NULL) {
        el_end(terminal->line);
    }
    if (terminal->history != NULL) {
        history_end(terminal->history);
    }
    buffer_free(&terminal->prompt);
    free(terminal);
}

input_result editor_read(editor *terminal, tags_bytes *line)
{
    int size = 0;
    el_resize(terminal->line);
    console_begin_wait();
    const char *text = el_gets(terminal->line, &size);
    console_end_wait();
    int error = errno;
    if (signals_interrupted() || text == NULL) {
        fputc('\n', console_stream(STDERR_FILENO));
        if (!signals_interrupted() && size < 0) {
            report("cannot read the terminal: %s", strerror(error));
        }
        return signals_interrupted() || size < 0 ? INPUT_FAILED : INPUT_END;
    }
    *line = text_of(text);
    if (text_trim(*line).size > 0) {
        HistEvent event;
        history(terminal->history, &event, H_ENTER, text);
    }
    return INPUT_LINE;
}
