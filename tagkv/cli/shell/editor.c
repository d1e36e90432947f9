#include "editor.h"

#include <errno.h>
#include <histedit.h>
#include <locale.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>
#include <unistr.h>
#include <wchar.h>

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
    locale_t locale;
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

/* libedit's own would go round the console. Bytes that are not UTF-8 are dropped. */
static int on_read(EditLine *line, wchar_t *character)
{
    (void)line;
    mbstate_t state = {0};
    for (;;) {
        char byte = 0;
        ssize_t size = console_read(console_descriptor(STDIN_FILENO), &byte, 1);
        if (size <= 0) {
            return (int)size;
        }
        size_t used = mbrtowc(character, &byte, 1, &state);
        if (used <= 1) {
            return 1;
        }
        state = used == (size_t)-1 ? (mbstate_t){0} : state;
    }
}

/*
 * In any other locale, libedit would drop or recode what is not ASCII. It is set for the thread
 * alone, which may be one of a server's.
 */
static locale_t use_utf8(void)
{
    locale_t locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    locale = locale != (locale_t)0 ? locale : newlocale(LC_CTYPE_MASK, "", (locale_t)0);
    uselocale(locale);
    return locale;
}

static EditLine *start_editing(void)
{
    static pthread_mutex_t termcap = PTHREAD_MUTEX_INITIALIZER; /* which has global state */
    /* Prompts go to standard error, so that results alone can be sent to a file. */
    FILE *screen = console_stream(STDERR_FILENO);
    int shown = console_descriptor(STDERR_FILENO);
    pthread_mutex_lock(&termcap);
    EditLine *line = el_init_fd(program_name, console_stream(STDIN_FILENO), screen, screen,
                                console_descriptor(STDIN_FILENO), shown, shown);
    if (line != NULL && console_borrowed() != NULL) {
        el_set(line, EL_TERMINAL, console_borrowed()->terminal);
    }
    pthread_mutex_unlock(&termcap);
    return line;
}

editor *editor_open(session *shell)
{
    editor *terminal = calloc(1, sizeof *terminal);
    if (terminal != NULL) {
        terminal->shell = shell;
        terminal->locale = use_utf8();
        terminal->history = history_init();
        terminal->line = start_editing();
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
    el_set(terminal->line, EL_GETCFN, on_read);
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
    if (terminal->locale != (locale_t)0) {
        uselocale(LC_GLOBAL_LOCALE);
        freelocale(terminal->locale);
    }
    buffer_free(&terminal->prompt);
    free(terminal);
}

input_result editor_read(editor *terminal, tags_bytes *line)
{
    int size = 0;
    el_resize(terminal->line);
    const char *text = el_gets(terminal->line, &size);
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
