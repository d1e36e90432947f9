/* The command line: its grammar, its help, and the choice of a command. */
#include <errno.h>
#include <fcntl.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "command.h"
#include "report.h"
#include "signals.h"

typedef struct command {
    const char *name;
    exit_code (*run)(const invocation *call);
    size_t least_arguments; /* after STORE */
    size_t most_arguments;
    const char *synopsis;
    const char *summary;
    const char *details;
} command;

static const command commands[] = {
    {"put", command_put, 1, 2, "STORE KEY [VALUE]", "set a key; no VALUE: read standard input",
     "Sets KEY to VALUE, or to all of standard input, and erases the value it had.\n"
     "Creates STORE if needed. A key has up to 65,535 bytes, and a value up to 1 GiB.\n"},
    {"get", command_get, 1, 1, "STORE KEY", "print a value's exact bytes",
     "Prints the value of KEY and adds no newline. On a terminal, control characters\n"
     "are shown as \\xNN.\n"},
    {"del", command_del, 0, SIZE_MAX, "STORE KEY...", "delete keys and erase their bytes",
     "Deletes each KEY, and zeroes it and its value in the file. A missing key is named\n"
     "and makes the exit status 1; the others are still deleted.\n"},
    {"list", command_list, 0, 0, "STORE [-0]", "print the keys, one a line",
     "Prints the keys, one a line, in no useful order. To delete them all:\n"
     "  tagkv list -0 STORE | xargs -0 tagkv del STORE --\n"},
    {"load", command_load, 1, 1, "STORE FILE", "add pairs from JSON Lines, all or nothing",
     "Adds the pairs in FILE, or in standard input if FILE is -, and creates STORE if\n"
     "needed. If any line is bad, nothing changes. A line, of up to 2 GiB, looks like\n"
     "  {\"key\": \"...\", \"value\": \"...\"}\n"
     "with key_base64 or value_base64 instead for bytes that are not UTF-8.\n"},
    {"dump", command_dump, 0, 0, "STORE", "print every pair as JSON Lines",
     "Prints every pair, in no useful order, as the JSON Lines that 'tagkv load' reads.\n"},
    {"stats", command_stats, 0, 0, "STORE [--json]", "print the number of keys and the sizes",
     "Prints the number of keys, and what the file's bytes are used for.\n"},
};

enum {
    COMMAND_COUNT = sizeof commands / sizeof *commands,
    DEFAULT_WAIT_SECONDS = 10,
    MAX_WAIT_SECONDS = 1000000
};

enum {
    OPERAND = 1,
    OPTION_HELP = 256,
    OPTION_NULL,
    OPTION_JSON,
    OPTION_WAIT
};

typedef struct command_line {
    invocation call;
    char **operands; /* the command's name, STORE, and the rest */
    size_t operand_count;
    bool help;
} command_line;

/* Describes one command, or all if `chosen` is NULL. */
static void print_help(const command *chosen)
{
    if (chosen != NULL) {
        printf("Usage: tagkv %s %s\n\n%s", chosen->name, chosen->synopsis, chosen->details);
    } else {
        puts("Usage: tagkv COMMAND STORE [ARGUMENT...]\n\n"
             "A key-value store in one file, which erases what it deletes.\n\nCommands:");
        for (const command *each = commands; each < commands + COMMAND_COUNT; each++)
            printf("  %-5s %-19s %s\n", each->name, each->synopsis, each->summary);
    }
    puts("\nOptions, before or after the arguments:");
    if (chosen == NULL || chosen->run == command_list)
        puts("  -0, --null          list: end each key with a NUL, not a newline");
    if (chosen == NULL || chosen->run == command_stats)
        puts("      --json          stats: print one JSON object");
    printf("      --wait SECONDS  how long to wait for a store that is in use (default %d)\n"
           "  -h, --help          print the help for tagkv or for a command\n"
           "      --              end the options, so that an argument can start with -\n\n"
           "Exit status: 0 for success, 1 for a missing key, 2 for an error.\n",
           DEFAULT_WAIT_SECONDS);
}

static bool parse_wait(const char *text, uint32_t *wait_ms)
{
    char *end = NULL;
    double seconds = strtod(text, &end);
    if (end == text || *end != '\0' || !(seconds >= 0 && seconds <= MAX_WAIT_SECONDS))
        return report("--wait takes seconds from 0 to %d, not '%s'", MAX_WAIT_SECONDS, text);
    *wait_ms = (uint32_t)(seconds * 1000);
    return true;
}

static bool take_option(command_line *line, int option, const char *word)
{
    switch (option) {
    case OPERAND:
        line->operands[line->operand_count++] = optarg;
        return true;
    case 'h':
    case OPTION_HELP:
        line->help = true;
        return true;
    case '0':
    case OPTION_NULL:
        line->call.null_separated = true;
        return true;
    case OPTION_JSON:
        line->call.json = true;
        return true;
    case OPTION_WAIT:
        return parse_wait(optarg, &line->call.wait_ms);
    case ':':
        return report("%s needs a value", word);
    default:
        return report("unknown option '%s'; if it is a key or a value, put -- before it", word);
    }
}

static bool parse_options(command_line *line, int argc, char **argv)
{
    static const struct option options[] = {
        {"help", no_argument, NULL, OPTION_HELP},
        {"null", no_argument, NULL, OPTION_NULL},
        {"json", no_argument, NULL, OPTION_JSON},
        {"wait", required_argument, NULL, OPTION_WAIT},
        {0},
    };
    while (optind < argc) {
        const char *word = argv[optind];
        /* The leading '-' returns operands in place, whatever POSIXLY_CORRECT says. */
        int option = getopt_long(argc, argv, "-:h0", options, NULL);
        if (option == -1)
            break;
        if (!take_option(line, option, word))
            return false;
    }
    for (int i = optind; i < argc; i++)
        line->operands[line->operand_count++] = argv[i];
    return true;
}

static const command *find_command(const char *name)
{
    for (const command *each = commands; each < commands + COMMAND_COUNT; each++) {
        if (strcmp(name, each->name) == 0)
            return each;
    }
    report("unknown command '%s'; 'tagkv --help' lists them", name);
    return NULL;
}

static bool bind_arguments(command_line *line, const command *chosen)
{
    invocation *call = &line->call;
    bool too_few = line->operand_count < 2 + chosen->least_arguments;
    if (too_few || line->operand_count - 2 > chosen->most_arguments)
        return report("too %s arguments; usage: tagkv %s %s", too_few ? "few" : "many",
                      chosen->name, chosen->synopsis);
    if (call->null_separated && chosen->run != command_list)
        return report("-0 is an option of list only; if it is a key or a value, put -- before it");
    if (call->json && chosen->run != command_stats)
        return report("--json is an option of stats only");
    call->store = line->operands[1];
    call->arguments = line->operands + 2;
    call->argument_count = line->operand_count - 2;
    return true;
}

static exit_code dispatch(command_line *line)
{
    if (line->operand_count > 0 && strcmp(line->operands[0], "help") == 0) {
        line->help = true;
        line->operands++;
        line->operand_count--;
    }
    const command *chosen = NULL;
    if (line->operand_count > 0) {
        chosen = find_command(line->operands[0]);
        if (chosen == NULL)
            return EXIT_ERROR;
    }
    if (line->help && line->operand_count > 2) {
        /* Under xargs this is a key, and success would say that it had been deleted. */
        report("help takes no arguments; put -- before a key or value that starts with '-'");
        return EXIT_ERROR;
    }
    if (line->help) {
        print_help(chosen);
        return EXIT_OK;
    }
    if (chosen == NULL) {
        report("usage: tagkv COMMAND STORE [ARGUMENT...]; 'tagkv --help' lists the commands");
        return EXIT_ERROR;
    }
    return bind_arguments(line, chosen) ? chosen->run(&line->call) : EXIT_ERROR;
}

/*
 * If a standard stream is closed, the store would be opened in its place and written over. What
 * fills the gap is opened the wrong way round, so that using the stream still fails.
 */
static bool occupy_standard_streams(void)
{
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++) {
        int mode = stream == STDIN_FILENO ? O_WRONLY : O_RDONLY;
        if (fcntl(stream, F_GETFD) < 0 && open("/dev/null", mode) != stream)
            return false;
    }
    return true;
}

int main(int argc, char **argv)
{
    if (!occupy_standard_streams())
        return EXIT_ERROR;
    signals_install();

    char **operands = calloc((size_t)argc + 1, sizeof *operands);
    if (operands == NULL) {
        report("out of memory");
        return EXIT_ERROR;
    }
    command_line line = {.call.wait_ms = DEFAULT_WAIT_SECONDS * 1000, .operands = operands};
    exit_code code = parse_options(&line, argc, argv) ? dispatch(&line) : EXIT_ERROR;
    free(operands);

    if (code != EXIT_ERROR && (ferror(stdout) || fclose(stdout) != 0)) {
        report("cannot write to standard output: %s", strerror(errno));
        return EXIT_ERROR;
    }
    return (int)code;
}
