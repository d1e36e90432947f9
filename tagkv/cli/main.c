/* The table of tagkv's commands, and its hooks for those that it shares. */
#include <tags/tagkv.h>

#include "cli/maintenance.h"
#include "commands.h"
#include "forward/caller.h"
#include "privacy/options.h"
#include "privacy/privacy_commands.h"
#include "serve.h"

const command_option null_option = {"null", '0', NULL,
                                    "list: end each key with a NUL, not a newline"};

#define READER_OPTIONS &purpose_option, &as_option, &unaudited_option

static const command put_command = {
    .name = "put",
    .run = command_put,
    .least_arguments = 1,
    .most_arguments = 2,
    .synopsis = "STORE KEY [VALUE]",
    .summary = "set a key; no VALUE: read standard input",
    .details =
        "Sets KEY to VALUE, or to all of standard input, and erases the value it had.\n"
        "Creates STORE if needed. A key has up to 65,535 bytes, and a value up to 1 GiB.\n"
        "If --if-absent or --if-value does not hold, nothing changes and the status is 1.\n"
        "Each kind of metadata that is given replaces that kind, and the others are kept.\n"
        "--purpose, --objection, --origin, --recipient, --decision and --region may be repeated.\n",
    .options = {&ns_option, &if_absent_option, &if_value_option, METADATA_OPTIONS, &as_option}};

static const command get_command = {
    .name = "get",
    .run = command_get,
    .least_arguments = 1,
    .most_arguments = 1,
    .synopsis = "STORE KEY",
    .summary = "print a value's exact bytes",
    .details = "Prints the value of KEY and adds no newline. On a terminal, control characters\n"
               "are shown as \\xNN. With --purpose, a record that lacks it, or whose subject\n"
               "objects to it, is refused. --json prints the value and the metadata.\n",
    .options = {&ns_option, READER_OPTIONS, &metadata_option, &json_option}};

static const command del_command = {
    .name = "del",
    .run = command_del,
    .most_arguments = SIZE_MAX,
    .synopsis = "STORE KEY...",
    .summary = "delete keys and erase their bytes",
    .details = "Deletes each KEY, and zeroes it and its value in the file. A missing key is named\n"
               "and makes the exit status 1; the others are still deleted.\n"
               "With --prefix, --from or --to instead, deletes that whole range or none of it.\n",
    .options = {&ns_option, &prefix_option, &from_option, &to_option, &as_option, &purpose_option}};

static const command list_command = {
    .name = "list",
    .run = command_list,
    .synopsis = "STORE [-0]",
    .summary = "print the keys, one a line",
    .details = "Prints the keys, one a line, in no useful order. To delete them all:\n"
               "  tagkv list -0 STORE | xargs -0 tagkv del STORE --\n"
               "--prefix, --from, --to, --reverse, --limit and --sorted each sort them by their\n"
               "bytes, and leave an index in STORE for the next time if it can be written.\n",
    .options = {&ns_option, &null_option, &sorted_option, &prefix_option, &from_option, &to_option,
                &reverse_option, &limit_option, READER_OPTIONS}};

const command_option format_option = {"format", 0, "NAME",
                                      "jsonl, csv, tsv, mdb or ldb; export: json or csv"};
const command_option key_option = {"key", 0, "NAME", "load: the column or field of the keys"};
const command_option value_option = {"value", 0, "NAME",
                                     "load: that of the values (default: the whole row)"};

static const command load_command = {
    .name = "load",
    .run = command_load,
    .least_arguments = 1,
    .most_arguments = 1,
    .synopsis = "STORE FILE",
    .summary = "add pairs from a file or a LevelDB, all or nothing",
    .details =
        "Adds the pairs in FILE, or in standard input if FILE is -, and creates STORE if\n"
        "needed. If any line is bad, nothing changes. The format is that of --format, or\n"
        "of FILE's extension, or else jsonl. A directory is read as a LevelDB.\n"
        "  jsonl     {\"key\": \"...\", \"value\": \"...\"} on each line, with key_base64 or\n"
        "            value_base64 for bytes that are not UTF-8; with --key, any objects\n"
        "  csv, tsv  a header and rows; give --key, unless 'tagkv dump' wrote it\n"
        "  mdb       what LMDB's mdb_dump prints\n"
        "  ldb       what RocksDB's 'ldb dump --hex' prints\n"
        "--purpose, --ttl and the like go to each row that does not say otherwise. Beside\n"
        "--key, --subject is short for --subject-column; --set subject=ID is for all rows.\n",
    .options = {&ns_option, &format_option, &key_option, &value_option, &subject_column_option,
                &purpose_column_option, &objection_column_option, &expires_column_option,
                METADATA_OPTIONS, &set_option, &as_option}};

static const command dump_command = {
    .name = "dump",
    .run = command_dump,
    .synopsis = "STORE",
    .summary = "print every pair, as JSON Lines by default",
    .details = "Prints every pair, in no useful order, in a format that 'tagkv load' reads.\n"
               "LMDB's mdb_load reads mdb, and RocksDB's 'ldb load --hex' reads ldb.\n"
               "A store that has several namespaces needs --ns. jsonl, csv and tsv keep all\n"
               "metadata. --region says where the dump is going, which a record may forbid.\n",
    .options = {&ns_option, &format_option, &drop_metadata_option, &region_option, READER_OPTIONS}};

static const command shell_command = {
    .name = "shell",
    .run = command_shell,
    .synopsis = "STORE",
    .summary = "run commands from a terminal or a pipe",
    .details =
        "Reads get, put, del, list, range, use, begin, commit and abort, one to a line;\n"
        "'help' describes them. Tab completes commands, keys and namespaces. Ctrl-C, or the\n"
        "end of the input, aborts a transaction. No history is kept on disk.\n",
    .options = {&ns_option, READER_OPTIONS}};

command command_extended(const command *shared, exit_code (*run)(const invocation *call),
                         const command_option *const *added)
{
    command made = *shared;
    made.run = run;
    for (size_t i = 0; i < MAX_COMMAND_OPTIONS && *added != NULL; i++) {
        if (made.options[i] == NULL) {
            made.options[i] = *added++;
        }
    }
    return made;
}

int main(int argc, char **argv)
{
    static command stats;
    static command compact;
    static command init;
    static command backup;
    stats = command_extended(
        &stats_command, command_stats,
        (const command_option *[]){&ns_option, &as_option, &unaudited_option, NULL});
    compact = command_extended(&compact_command, command_compact, (const command_option *[]){NULL});
    init = init_with_policy();
    backup = backup_with_note();
    static const command *const commands[] = {
        &put_command,    &get_command,
        &del_command,    &list_command,
        &load_command,   &dump_command,
        &shell_command,  &serve_command,
        &ns_command,     &find_command,
        &export_command, &erase_command,
        &amend_command,  &object_command,
        &audit_command,  &grant_command,
        &revoke_command, &grants_command,
        &secret_command, &where_command,
        &policy_command, &stats,
        &init,           &check_command,
        &backup,         &restore_command,
        &compact,        &salvage_command,
        &rekey_command,  NULL,
    };
    /* A command that can use only one of these says so itself. */
    static const char *const repeatable[] = {
        "subject", "purpose", "objection", "origin", "recipient", "decision", "region",
        "set",     "add",     "remove",    "clear",  "action",    "listen",   NULL};
    static const application program = {
        .name = TAGKV_APPLICATION,
        .summary = "A key-value store in one file, which erases what it deletes.",
        .operand = "a key or a value",
        .exit_statuses =
            "0 for success; 1 for a missing key, grant or the like, a condition of put\n"
            "that does not hold, or damage that check, salvage or audit met; 2 for an error or\n"
            "a refusal.",
        .commands = commands,
        .repeatable = repeatable,
        .forward = forward_command,
        .check = tagkv_check_graph,
        .mend = tagkv_mend_graph,
        .adopt = tagkv_adopt,
        .stats = count_contents};
    return application_run(&program, argc, argv);
}
