/* The command line: its grammar, and the choice of a command. */
#include "cli/command.h"

#include <errno.h>
#include <fcntl.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/passphrase.h"
#include "cli/report.h"
#include "cli/signals.h"
#include "help.h"

enum {
    DEFAULT_WAIT_SECONDS = 10,
    MAX_WAIT_SECONDS = 1000000,
    OPERAND = 1,
    FIRST_LONG_OPTION = 256
};

typedef struct command_line {
    invocation call;
    char **operands; /* the command's name, STORE, and the rest */
    size_t operand_count;
} command_line;

/* The options of all commands, and the same as getopt_long wants them. */
typedef struct grammar {
    const command_option *options[MAX_OPTIONS];
    size_t count;
    struct option names[MAX_OPTIONS + 1];
    char letters[2 * MAX_OPTIONS + 3];
} grammar;

const char *option_value(const invocation *call, const command_option *option)
{
    for (size_t i = call->option_count; i-- > 0;) {
        if (call->options[i].option == option) {
            return call->options[i].value;
        }
    }
    return NULL;
}

static bool parse_wait(const char *text, uint32_t *wait_ms)
{
    char *end = NULL;
    double seconds = strtod(text, &end);
    if (end == text || *end != '\0' || !(seconds >= 0 && seconds <= MAX_WAIT_SECONDS)) {
        return report("--wait takes seconds from 0 to %d, not '%s'", MAX_WAIT_SECONDS, text);
    }
    *wait_ms = (uint32_t)(seconds * 1000);
    return true;
}

static void build_grammar(const application *program, grammar *known)
{
    /* The leading '-' returns operands in place, whatever POSIXLY_CORRECT says. */
    *known = (grammar){.letters = "-:"};
    known->count = list_options(program, NULL, known->options);
    char *letter = known->letters + strlen(known->letters);
    for (size_t i = 0; i < known->count; i++) {
        const command_option *option = known->options[i];
        known->names[i] =
            (struct option){option->name, option->value != NULL ? required_argument : no_argument,
                            NULL, FIRST_LONG_OPTION + (int)i};
        if (option->letter != 0) {
            *letter++ = option->letter;
            letter = stpcpy(letter, option->value != NULL ? ":" : "");
        }
    }
}

/* getopt_long takes any abbreviation, which the next new option would break or give a new sense. */
static bool check_spelling(const command_option *option, const char *word)
{
    size_t length = strcspn(word, "=");
    return length == strlen("--") + strlen(option->name) ||
           report("unknown option '%.*s'; for --%s, write it in full", (int)length, word,
                  option->name);
}

static bool take_option(command_line *line, const grammar *known, int code, const char *word)
{
    invocation *call = &line->call;
    if (code == OPERAND) {
        line->operands[line->operand_count++] = optarg;
        return true;
    }
    if (code == ':') {
        return report("%s needs a value", word);
    }
    for (size_t i = 0; i < known->count; i++) {
        const command_option *option = known->options[i];
        if (code == '?' && optopt == known->names[i].val) {
            return check_spelling(option, word) && report("--%s takes no value", option->name);
        }
        if (code == known->names[i].val && !check_spelling(option, word)) {
            return false;
        }
        if (code == known->names[i].val || code == option->letter) {
            call->options[call->option_count++] =
                (given_option){option, option->value != NULL ? optarg : ""};
            return option != &wait_option || parse_wait(optarg, &call->wait_ms);
        }
    }
    return report("unknown option '%s'; if it is %s, put -- before it", word,
                  call->application->operand);
}

static bool parse_options(command_line *line, int argc, char **argv)
{
    grammar known;
    build_grammar(line->call.application, &known);
    while (optind < argc) {
        const char *word = argv[optind];
        int code = getopt_long(argc, argv, known.letters, known.names, NULL);
        if (code == -1) {
            break;
        }
        if (!take_option(line, &known, code, word)) {
            return false;
        }
    }
    for (int i = optind; i < argc; i++) {
        line->operands[line->operand_count++] = argv[i];
    }
    return true;
}

const command *command_named(const application *program, const char *name)
{
    for (const command *const *each = program->commands; *each != NULL; each++) {
        if (strcmp(name, (*each)->name) == 0) {
            return *each;
        }
    }
    return NULL;
}

const command_option *option_named(const application *program, const command *chosen,
                                   const char *name)
{
    const command_option *options[MAX_OPTIONS];
    for (size_t i = list_options(program, chosen, options); i-- > 0;) {
        if (strcmp(name, options[i]->name) == 0) {
            return options[i];
        }
    }
    return NULL;
}

/* Either may be NULL. */
static bool is_among(const char *word, const char *const *words)
{
    for (; word != NULL && words != NULL && *words != NULL; words++) {
        if (strcmp(word, *words) == 0) {
            return true;
        }
    }
    return false;
}

/* To let the last value win would have `del --prefix a --prefix b` succeed with half its work. */
bool option_conflicts(const invocation *call, const given_option *given)
{
    const char *last = option_value(call, given->option);
    return last != NULL && strcmp(given->value, last) != 0 &&
           !is_among(given->option->name, call->application->repeatable);
}

static bool check_options(const invocation *call, const command *chosen)
{
    const application *program = call->application;
    const command_option *allowed[MAX_OPTIONS];
    size_t count = list_options(program, chosen, allowed);
    for (size_t i = 0; i < call->option_count; i++) {
        const command_option *option = call->options[i].option;
        if (!is_listed(option, allowed, count)) {
            const char letter[] = {'-', option->letter, ',', ' ', '\0'};
            return report("%s--%s is not an option of %s; if it is %s, put -- before it",
                          option->letter != 0 ? letter : "", option->name, chosen->name,
                          program->operand);
        }
        /* A wrapper may supply those that every command has, and its caller override them. */
        if (is_listed(option, chosen->options, MAX_COMMAND_OPTIONS) &&
            option_conflicts(call, &call->options[i])) {
            return report("this command takes only one --%s", option->name);
        }
    }
    return true;
}

static bool bind_arguments(command_line *line, const command *chosen)
{
    invocation *call = &line->call;
    bool too_few = line->operand_count < 2 + chosen->least_arguments;
    if (too_few || line->operand_count - 2 > chosen->most_arguments) {
        return report("too %s arguments; usage: %s %s %s", too_few ? "few" : "many",
                      call->application->name, chosen->name, chosen->synopsis);
    }
    if (!check_options(call, chosen)) {
        return false;
    }
    char **operands = line->operands;
    if (is_among(operands[1], chosen->actions) && !is_among(operands[2], chosen->actions)) {
        char *action = operands[1];
        operands[1] = operands[2];
        operands[2] = action;
    }
    call->store = operands[1];
    call->arguments = operands + 2;
    call->argument_count = line->operand_count - 2;
    call->keyring = option_value(call, &keyring_option);
    const char *file = option_value(call, &passphrase_option);
    return file == NULL || passphrase_from_file(file, &call->passphrase);
}

static exit_code run_here_or_there(const command *chosen, const invocation *call)
{
    const application *program = call->application;
    if (chosen->prepare != NULL) {
        chosen->prepare(call);
    }
    exit_code code = EXIT_ERROR;
    bool was_forwarded = program->forward != NULL && program->forward(chosen, call, &code);
    return was_forwarded ? code : chosen->run(call);
}

static exit_code dispatch(command_line *line)
{
    const application *program = line->call.application;
    bool help = option_value(&line->call, &help_option) != NULL;
    if (line->operand_count > 0 && strcmp(line->operands[0], "help") == 0) {
        help = true;
        line->operands++;
        line->operand_count--;
    }
    const command *chosen = NULL;
    if (line->operand_count > 0) {
        chosen = command_named(program, line->operands[0]);
        if (chosen == NULL) {
            report("unknown command '%s'; '%s --help' lists them", line->operands[0],
                   program->name);
            return EXIT_ERROR;
        }
    }
    if (help && line->operand_count > 2) {
        /* Under xargs this is a key, and success would say that it had been deleted. */
        report("help takes no arguments; put -- before %s that starts with '-'", program->operand);
        return EXIT_ERROR;
    }
    if (help) {
        print_help(program, chosen);
        return EXIT_OK;
    }
    if (chosen == NULL) {
        report("usage: %s COMMAND STORE [ARGUMENT...]; '%s --help' lists the commands",
               program->name, program->name);
        return EXIT_ERROR;
    }
    return bind_arguments(line, chosen) ? run_here_or_there(chosen, &line->call) : EXIT_ERROR;
}

/*
 * If a standard stream is closed, the store would be opened in its place and written over. What
 * fills the gap is opened the wrong way round, so that using the stream still fails.
 */
static bool occupy_standard_streams(void)
{
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++) {
        int mode = stream == STDIN_FILENO ? O_WRONLY : O_RDONLY;
        if (fcntl(stream, F_GETFD) < 0 && open("/dev/null", mode) != stream) {
            return false;
        }
    }
    return true;
}

static exit_code parse_and_run(const application *program, int argc, char **argv)
{
    /* Only on its own: among other words it may be a key, as under xargs. */
    if (argc == 2 && strcmp(argv[1], "--version") == 0) {
        printf("%s %s\n", program->name, TAGS_RELEASE);
        return EXIT_OK;
    }
    size_t most_options = 1; /* one word can hold many letters */
    for (int i = 1; i < argc; i++) {
        most_options += argv[i][0] == '-' ? strlen(argv[i]) : 0;
    }
    char **operands = calloc((size_t)argc + 1, sizeof *operands);
    given_option *options = calloc(most_options, sizeof *options);
    command_line line = {.call = {.application = program,
                                  .options = options,
                                  .wait_ms = DEFAULT_WAIT_SECONDS * 1000},
                         .operands = operands};
    bool parsed = operands != NULL && options != NULL ? parse_options(&line, argc, argv)
                                                      : report("out of memory");
    exit_code code = parsed ? dispatch(&line) : EXIT_ERROR;
    free(options);
    free(operands);
    return code;
}

int application_run(const application *program, int argc, char **argv)
{
    if (!occupy_standard_streams()) {
        return EXIT_ERROR;
    }
    program_name = program->name;
    signals_install();
    exit_code code = parse_and_run(program, argc, argv);
    if (code != EXIT_ERROR && (ferror(stdout) || fclose(stdout) != 0)) {
        report("cannot write to standard output: %s", strerror(errno));
        return EXIT_ERROR;
    }
    return (int)code;
}
