#include "verbs/capture.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "cli/console.h"
#include "cli/escape.h"
#include "cli/report.h"
#include "formats/text.h"

enum {
    MAX_WORDS = 2 * TAGKV_MAX_TERMS + 16,
    OWN_OPTIONS = 3,
    MESSAGE_SIZE = 1024
};

/* ---- A console that has no user ---- */

typedef struct recorder {
    console user; /* first, since its functions are given only this */
    replies *out;
    char message[MESSAGE_SIZE];
} recorder;

static ssize_t record_output(void *context, const char *data, size_t size)
{
    replies *out = ((recorder *)context)->out;
    reply_raw(out, (tags_bytes){data, size});
    errno = EFBIG;
    return out->status == TAGS_OK ? (ssize_t)size : 0;
}

static ssize_t record_message(void *context, const char *data, size_t size)
{
    char *message = ((recorder *)context)->message;
    size_t used = strlen(message);
    snprintf(message + used, MESSAGE_SIZE - used, "%.*s", (int)size, data);
    return (ssize_t)size;
}

static int open_nothing(console *user, const char *path)
{
    (void)user, (void)path;
    errno = EPERM;
    return -1;
}

static ssize_t read_nothing(console *user, int descriptor, void *data, size_t size)
{
    (void)user, (void)descriptor, (void)data, (void)size;
    return 0;
}

static bool have_no_signals(console *user, signal_request asked)
{
    (void)user, (void)asked;
    return false;
}

static bool ask_nobody(console *user, const char *store, const char *option, tags_bytes *passphrase)
{
    (void)user, (void)store, (void)option, (void)passphrase;
    return report("a client cannot be asked for a passphrase");
}

static FILE *open_stream(recorder *tape, cookie_write_function_t *write)
{
    FILE *stream = fopencookie(tape, "w", (cookie_io_functions_t){.write = write});
    if (stream != NULL) {
        setvbuf(stream, NULL, _IONBF, 0);
    }
    return stream;
}

static tags_status explain(recorder *tape)
{
    tags_bytes message = {tape->message, strcspn(tape->message, "\n")};
    text_take(&message, program_name);
    text_take(&message, ": ");
    tags_status status = tape->user.failure != TAGS_OK ? tape->user.failure : TAGS_INVALID;
    return tags_fail(status, "%.*s", (int)message.size, (const char *)message.data);
}

static tags_status record(call *asked, const capture_plan *plan, const command *chosen,
                          const invocation *line)
{
    tagkv *owner = asked->host->owner;
    recorder tape = {
        .user = {.descriptors = {-1, -1, -1},
                 .open = open_nothing,
                 .read = read_nothing,
                 .handle_signals = have_no_signals,
                 .ask_passphrase = ask_nobody,
                 .lent = {.path = line->store, .store = tagkv_store_of(owner), .handle = owner}},
        .out = asked->out};
    FILE **streams = tape.user.streams;
    streams[1] = open_stream(&tape, record_output);
    streams[2] = open_stream(&tape, record_message);
    tags_status status = TAGS_NO_MEMORY;
    if (streams[1] != NULL && streams[2] != NULL) {
        console_borrow(&tape.user);
        bool ok = plan->instead != NULL ? plan->instead(asked, line) : chosen->run(line) == EXIT_OK;
        console_borrow(NULL);
        status = ok ? TAGS_OK : explain(&tape);
    }
    for (size_t i = 1; i <= 2; i++) {
        if (streams[i] != NULL) {
            fclose(streams[i]);
        }
    }
    return status;
}

/* ---- The command line ---- */

typedef struct wording {
    invocation line;
    given_option options[MAX_WORDS + OWN_OPTIONS];
    char *words[MAX_WORDS];
    char ns[TAGKV_MAX_NAMESPACE_NAME + 1];
} wording;

static tags_status copy_words(const call *asked, wording *typed)
{
    if (asked->count > MAX_WORDS) {
        return tags_fail(TAGS_LIMIT, "too many arguments");
    }
    for (size_t i = 1; i < asked->count; i++) {
        tags_bytes word = asked->arguments[i];
        if (word.size > TAGKV_MAX_PATH || memchr(word.data, '\0', word.size) != NULL) {
            return tags_fail(TAGS_INVALID, "an argument is too long, or has a NUL");
        }
        typed->words[i] = strndup(word.data, word.size);
        if (typed->words[i] == NULL) {
            return TAGS_NO_MEMORY;
        }
    }
    return TAGS_OK;
}

static const command_option *find_option(const invocation *line, const command *chosen,
                                         const char *name)
{
    return option_named(line->application, chosen, name);
}

static void give(invocation *line, const command *chosen, const char *name, const char *value)
{
    const command_option *option = find_option(line, chosen, name);
    if (option == NULL) {
        abort(); /* to go on without --as or --ns would be to act as the owner */
    }
    line->options[line->option_count++] = (given_option){option, value};
}

static bool is_given(const invocation *line, const command *chosen, const char *name)
{
    return option_value(line, find_option(line, chosen, name)) != NULL;
}

static tags_status take_options(const call *asked, const capture_plan *plan, const command *chosen,
                                wording *typed)
{
    for (size_t i = 1 + plan->operands; i < asked->count; i++) {
        const char *const *name = plan->allowed;
        while (*name != NULL && !is_word(asked->arguments[i], *name)) {
            name++;
        }
        const command_option *option =
            *name != NULL ? find_option(&typed->line, chosen, *name) : NULL;
        if (option == NULL || (option->value != NULL && i + 1 == asked->count)) {
            return tags_fail(TAGS_INVALID, "syntax error at '%s'",
                             excerpt_of(asked->arguments[i]).text);
        }
        given_option given = {option, option->value != NULL ? typed->words[++i] : ""};
        if (option_conflicts(&typed->line, &given)) {
            return tags_fail(TAGS_INVALID, "this command takes only one '%s'", *name);
        }
        give(&typed->line, chosen, *name, given.value);
    }
    return TAGS_OK;
}

static tags_status confine(const call *asked, const capture_plan *plan, const command *chosen,
                           wording *typed)
{
    const login *user = asked->user;
    invocation *line = &typed->line;
    bool covers_store = plan->covers_store || is_given(line, chosen, "all-namespaces");
    if (!user->is_owner) {
        if (covers_store && !plan->covers_store) {
            return tags_fail(TAGS_DENIED, "ALL-NAMESPACES is for the store's owner");
        }
        TRY(login_confirm(asked->host, user));
        give(line, chosen, "as", user->principal);
    }
    if (!user->is_owner || !covers_store) {
        if (memchr(user->ns.data, '\0', user->ns.size) != NULL) {
            return tags_fail(TAGS_INVALID, "the name of this namespace has a NUL");
        }
        memcpy(typed->ns, user->ns.data, user->ns.size);
        give(line, chosen, "ns", typed->ns);
    }
    if (plan->prints_json && !is_given(line, chosen, "format")) {
        give(line, chosen, "json", "");
    }
    return TAGS_OK;
}

static tags_status word_and_run(call *asked, const capture_plan *plan, wording *typed)
{
    const application *program = asked->host->program;
    const command *chosen = command_named(program, plan->command);
    char *fixed[] = {(char *)plan->fixed_operand};
    typed->line = (invocation){.application = program,
                               /* Its path is not for tenants. */
                               .store = asked->user->is_owner ? asked->host->path : "the store",
                               .arguments = fixed[0] != NULL ? fixed : typed->words + 1,
                               .argument_count = fixed[0] != NULL ? 1 : plan->operands,
                               .options = typed->options};
    TRY(copy_words(asked, typed));
    TRY(take_options(asked, plan, chosen, typed));
    TRY(confine(asked, plan, chosen, typed));
    return record(asked, plan, chosen, &typed->line);
}

tags_status capture_run(call *asked, const capture_plan *plan)
{
    wording typed = {0};
    size_t start = spool_size(&asked->out->bytes);
    tags_status status = word_and_run(asked, plan, &typed);
    for (size_t i = 0; i < MAX_WORDS; i++) {
        if (typed.words[i] != NULL) {
            explicit_bzero(typed.words[i], strlen(typed.words[i]));
        }
        free(typed.words[i]);
    }
    if (status != TAGS_OK || plan->instead != NULL) {
        return status;
    }
    if (!plan->prints_json) {
        return answer_ok(asked);
    }
    reply_wrap(asked->out, start);
    return TAGS_OK;
}
