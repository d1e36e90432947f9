/* The server's side of wire.h: the verb TAGS.COMMAND. */
#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/report.h"
#include "formats/text.h"
#include "forward/remote.h"
#include "loop.h"
#include "verbs/table.h"

/* ---- The caller's directory ---- */

/* Where a thread cannot have its own, as in some containers, guests must agree on the process's. */
static struct {
    pthread_mutex_t lock;
    unsigned guests;
    struct stat place;
} shared = {.lock = PTHREAD_MUTEX_INITIALIZER};

/* If the server may not enter it, a relative path is to name nothing, not some other file. */
static bool change_directory(int directory)
{
    return fchdir(directory) == 0 || chdir("/proc/self/fdinfo") == 0 ||
           report("the server cannot enter this directory");
}

static bool enter_directory(int directory, bool *is_shared)
{
    if (unshare(CLONE_FS) == 0) {
        return change_directory(directory);
    }
    struct stat place = {0};
    fstat(directory, &place);
    pthread_mutex_lock(&shared.lock);
    bool is_free = shared.guests == 0 ||
                   (place.st_dev == shared.place.st_dev && place.st_ino == shared.place.st_ino);
    *is_shared = is_free && change_directory(directory);
    if (*is_shared) {
        shared.guests++;
        shared.place = place;
    }
    pthread_mutex_unlock(&shared.lock);
    return *is_shared ||
           (!is_free && report("the server is running a command in another directory, and its "
                               "system does not allow two; try again later"));
}

static void leave_shared_directory(void)
{
    pthread_mutex_lock(&shared.lock);
    shared.guests--;
    pthread_mutex_unlock(&shared.lock);
}

/* ---- The command line ---- */

typedef struct command_line {
    const command *chosen;
    invocation call;
    char **words; /* the request's arguments, as strings */
    spool text;
} command_line;

static bool copy_words(const call *asked, command_line *line)
{
    size_t size = 0;
    for (size_t i = 0; i < asked->count; i++) {
        size += asked->arguments[i].size + 1;
    }
    line->words = calloc(asked->count + 1, sizeof *line->words);
    line->call.options = calloc(asked->count + 1, sizeof *line->call.options);
    if (line->words == NULL || line->call.options == NULL || !spool_reserve(&line->text, size)) {
        return false;
    }
    for (size_t i = 0; i < asked->count; i++) {
        line->words[i] = line->text.memory + line->text.end;
        spool_append(&line->text, asked->arguments[i].data, asked->arguments[i].size);
        spool_append(&line->text, "", 1);
    }
    return true;
}

static bool read_command_line(const call *asked, command_line *line)
{
    const application *program = asked->host->program;
    invocation *typed = &line->call;
    int64_t options = 0;
    if (!is_word(asked->arguments[FIELD_VERSION], WIRE_VERSION) ||
        !parse_integer(asked->arguments[FIELD_OPTION_COUNT], &options) ||
        (uint64_t)options > (asked->count - FIELD_COUNT - 1) / 2 || !copy_words(asked, line)) {
        return false;
    }
    line->chosen = command_named(program, line->words[FIELD_COMMAND]);
    if (line->chosen == NULL || line->chosen->is_local) {
        return false;
    }
    char **next = line->words + FIELD_COUNT;
    for (; typed->option_count < (size_t)options; next += 2) {
        const command_option *option = option_named(program, line->chosen, next[0]);
        if (option == NULL) {
            return false;
        }
        typed->options[typed->option_count++] = (given_option){option, next[1]};
        typed->keyring = strcmp(option->name, "keyring") == 0 ? next[1] : typed->keyring;
    }
    tags_bytes passphrase = asked->arguments[FIELD_PASSPHRASE];
    typed->application = program;
    typed->passphrase = passphrase.size > 0 ? passphrase : (tags_bytes){0};
    typed->store = *next++;
    typed->arguments = next;
    typed->argument_count = (size_t)(line->words + asked->count - next);
    return typed->argument_count >= line->chosen->least_arguments &&
           typed->argument_count <= line->chosen->most_arguments;
}

/* ---- Running it ---- */

static exit_code run_there(remote *far, const command_line *line)
{
    far->user.terminal = line->words[FIELD_TERMINAL];
    far->user.lent = (loan){.path = line->words[FIELD_STORE],
                            .store = tagkv_store_of(far->host->owner),
                            .handle = far->host->owner};
    bool is_shared = false;
    console_borrow(&far->user);
    exit_code code =
        enter_directory(far->directory, &is_shared) ? line->chosen->run(&line->call) : EXIT_ERROR;
    if (code != EXIT_ERROR && ferror(console_stream(STDOUT_FILENO))) {
        report("cannot write to standard output");
        code = EXIT_ERROR;
    }
    if (far->user.failure == TAGS_PENDING && strcmp(line->chosen->name, "erase") == 0) {
        atomic_fetch_add(&far->host->erasures_held_up, 1);
    }
    console_borrow(NULL);
    if (is_shared) {
        leave_shared_directory();
    }
    return code;
}

static tags_status then_part(call *asked)
{
    loop_read_policy(asked->host);
    asked->peer->at.is_closing = true;
    return TAGS_OK;
}

static void host_guest(const call *asked, const command_line *line)
{
    remote far = {.host = asked->host, .link.socket = asked->socket};
    message last = {.kind = TELL_EXIT, .number = EXIT_ERROR, .descriptor = -1};
    bool is_open = remote_open(&far);
    if (strcmp(line->words[FIELD_IDENTITY], asked->host->identity.text) != 0) {
        last.kind = TELL_OTHER_STORE;
    } else if (is_open) {
        last.number = (int32_t)run_there(&far, line);
    }
    remote_close(&far);
    if (is_open) {
        wire_send(&far.link, last);
    }
    wire_free(&far.link);
}

static tags_status run_guest(call *asked)
{
    command_line line = {0};
    asked->then = then_part;
    if (asked->socket < 0) {
        refuse(asked, "NOPERM commands are run only for the server's own user, on a Unix socket");
    } else if (!read_command_line(asked, &line)) {
        refuse(asked, "ERR this is not a command of tagkv " TAGS_RELEASE "; restart the server");
    } else {
        host_guest(asked, &line);
    }
    free(line.words);
    free(line.call.options);
    spool_free(&line.text);
    return TAGS_OK;
}

const verb guest_verbs[] = {
    {"tags.command", run_guest, -(FIELD_COUNT + 1), VERB_GUEST, NO_KEYS, VERB_FOR_OWNER},
    {0},
};
