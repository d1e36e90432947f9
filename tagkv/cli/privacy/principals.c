/* `tagkv grant`, `revoke`, `grants` and `secret`. */
#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/escape.h"
#include "cli/maintenance.h"
#include "cli/report.h"
#include "formats/hex.h"
#include "formats/text.h"
#include "formats/times.h"
#include "input.h"
#include "options.h"
#include "printer.h"
#include "privacy_commands.h"
#include "store.h"

static const command_option delete_option = {"delete", 0, NULL,
                                             "revoke, secret: delete the principal, or the secret"};
static const command_option secret_file_option = {
    "secret-file", 0, "F", "secret: read it from F, or - for standard input"};

enum {
    RANDOM_BYTES = 24,
    LONGEST_SECRET = 1024
};

/* In the order of their TAGKV_MAY bits. */
static const char *const operations[] = {"read", "write", "manage", "audit"};
#define OPERATION_COUNT (sizeof operations / sizeof *operations)

/* ---- grant ---- */

static bool parse_operations(const char *text, unsigned *mask)
{
    tags_bytes rest = text_of(text);
    do {
        tags_bytes name = text_take_until(&rest, ",");
        size_t i = 0;
        while (i < OPERATION_COUNT && !text_is(name, operations[i])) {
            i++;
        }
        if (i == OPERATION_COUNT) {
            return report("'%s' is not an operation: use read, write, manage or audit",
                          excerpt_of(name).text);
        }
        *mask |= 1U << i;
    } while (rest.size > 0);
    return true;
}

static bool add_grants(const invocation *call, tagkv *owner, tagkv_grant grant,
                       const text_list *purposes)
{
    size_t i = 0;
    do {
        grant.purpose = purposes->count > 0 ? purposes->texts[i] : NULL;
        if (!namespace_succeeded(call, grant.ns,
                                 tagkv_add_grant(owner, call->arguments[0], &grant))) {
            return false;
        }
    } while (++i < purposes->count);
    return true;
}

static exit_code run_grant(const invocation *call)
{
    tagkv_grant grant = {.ns = namespace_named_by(call)};
    text_list purposes;
    bool ok = check_text(NULL, call->arguments[0]) &&
              parse_operations(call->arguments[1], &grant.operations) &&
              option_texts(call, &purpose_option, &purposes) &&
              option_time(call, &since_option, FUTURE, &grant.from_ms) &&
              option_time(call, &until_option, FUTURE, &grant.until_ms);
    if (ok && grant.until_ms != 0 && grant.until_ms <= grant.from_ms) {
        ok = report("--since must be earlier than --until");
    }
    tagkv *owner = ok ? store_open(call, STORE_WRITE) : NULL;
    if (owner == NULL || !store_close(owner, add_grants(call, owner, grant, &purposes))) {
        return EXIT_ERROR;
    }
    if (grant.until_ms != 0 && grant.until_ms <= time_now()) {
        report("note: that grant has already ended");
    }
    return EXIT_OK;
}

const command grant_command = {
    .name = "grant",
    .run = run_grant,
    .least_arguments = 2,
    .most_arguments = 2,
    .synopsis = "STORE NAME MAY,...",
    .summary = "let a principal read, write, manage or audit",
    .details =
        "Lets the principal NAME do these in a namespace, and makes NAME if need be:\n"
        "  read    get, list and find\n"
        "  write   put and delete, and set expiries\n"
        "  manage  change subjects and terms; object, export and erase\n"
        "  audit   read the namespace's part of the log\n"
        "With --purpose, they must name it to read or write. The grant replaces any that\n"
        "NAME has for the same namespace and purpose. Do not name principals after subjects.\n",
    .options = {&ns_option, &purpose_option, &since_option, &until_option}};

/* ---- revoke ---- */

/* For a call whose TAGS_NOT_FOUND is about the principal. It closes the store. */
static exit_code conclude(tagkv *owner, tags_status status)
{
    bool is_missing = !succeeded(status) && status == TAGS_NOT_FOUND;
    if (!store_close(owner, status == TAGS_OK || is_missing)) {
        return EXIT_ERROR;
    }
    return is_missing ? EXIT_MISSING : EXIT_OK;
}

static exit_code run_revoke(const invocation *call)
{
    const char *name = call->arguments[0];
    const char *purpose = NULL;
    tags_bytes ns =
        option_value(call, &ns_option) != NULL ? namespace_named_by(call) : (tags_bytes){0};
    bool deletes = option_value(call, &delete_option) != NULL;
    bool ok = check_text(NULL, name) && option_text(call, &purpose_option, &purpose) &&
              (!deletes || (purpose == NULL && ns.data == NULL) ||
               report("--delete takes every grant, so it goes without --ns and --purpose"));
    tagkv *owner = ok ? store_open(call, STORE_WRITE) : NULL;
    if (owner == NULL) {
        return EXIT_ERROR;
    }
    return conclude(owner, deletes ? tagkv_remove_principal(owner, name)
                                   : tagkv_revoke(owner, name, ns, purpose));
}

const command revoke_command = {
    .name = "revoke",
    .run = run_revoke,
    .least_arguments = 1,
    .most_arguments = 1,
    .synopsis = "STORE NAME",
    .summary = "take a principal's grants away",
    .details =
        "Takes away all the grants of the principal NAME, or those for --ns and --purpose, at\n"
        "once. --delete removes the principal and their secret too. If there was nothing\n"
        "to take away, the status is 1.\n",
    .options = {&ns_option, &purpose_option, &delete_option}};

/* ---- grants ---- */

static tags_status print_grant(void *context, const char *principal, bool has_secret,
                               const tagkv_grant *grant)
{
    printer *to = context;
    tagkv_grant shown = grant != NULL ? *grant : (tagkv_grant){0};
    char names[sizeof "read,write,manage,audit"] = "";
    char *end = names;
    for (size_t i = 0; i < OPERATION_COUNT; i++) {
        if ((shown.operations >> i & 1) != 0) {
            end = stpcpy(stpcpy(end, end != names ? "," : ""), operations[i]);
        }
    }
    printer_text(to, "principal", principal);
    printer_truth(to, "secret", has_secret);
    printer_bytes(to, "namespace", shown.ns);
    printer_text(to, "may", end != names ? names : NULL);
    printer_text(to, "purpose", shown.purpose);
    printer_time(to, "since", shown.from_ms);
    printer_time(to, "until", shown.until_ms);
    printer_end_row(to);
    return TAGS_OK;
}

static exit_code run_grants(const invocation *call)
{
    static const char *const columns[] = {"principal", "secret", "namespace", "may",
                                          "purpose",   "since",  "until",     NULL};
    const char *name = call->argument_count > 0 ? call->arguments[0] : NULL;
    printer to;
    bool ok = printer_open(&to, style_asked_for(call, STYLE_TABLE)) &&
              (name == NULL || check_text(NULL, name));
    printer_name_columns(&to, columns);
    tagkv *owner = ok ? store_open(call, STORE_READ) : NULL;
    exit_code code = owner != NULL
                         ? conclude(owner, tagkv_list_grants(owner, name, print_grant, &to))
                         : EXIT_ERROR;
    return printer_close(&to, code == EXIT_OK) || code != EXIT_OK ? code : EXIT_ERROR;
}

const command grants_command = {
    .name = "grants",
    .run = run_grants,
    .most_arguments = 1,
    .synopsis = "STORE [NAME]",
    .summary = "list the principals and their grants",
    .details =
        "Prints a line for each grant, and for each principal who has none: the name, whether\n"
        "they have a secret, the namespace, operations and purpose, and the period.\n",
    .options = {&json_option, &unaudited_option}};

/* ---- secret ---- */

static exit_code set_secret(const invocation *call, tags_bytes secret)
{
    tagkv *owner = store_open(call, STORE_WRITE);
    return owner != NULL ? conclude(owner, tagkv_set_secret(owner, call->arguments[0], secret))
                         : EXIT_ERROR;
}

static void wipe(buffer *secret)
{
    if (secret->data != NULL) {
        explicit_bzero(secret->data, secret->size);
    }
}

static exit_code set_from_file(const invocation *call, const char *path)
{
    input in;
    if (!input_open(&in, path)) {
        return EXIT_ERROR;
    }
    tags_bytes rest = {0};
    tags_bytes secret = {0};
    bool ok = input_read_all(&in, LONGEST_SECRET);
    if (ok) {
        rest = buffer_bytes(&in.held);
        secret = text_take_until(&rest, "\r\n");
        text_take(&rest, "\n");
        ok = (rest.size == 0 && in.held.size <= LONGEST_SECRET) ||
             report("%s: a secret is one line of up to %d bytes", in.name, LONGEST_SECRET);
    }
    exit_code code = ok ? set_secret(call, secret) : EXIT_ERROR;
    wipe(&in.held);
    input_close(&in);
    return code;
}

static exit_code set_at_random(const invocation *call)
{
    uint8_t random[RANDOM_BYTES];
    if (getentropy(random, sizeof random) != 0) {
        report("cannot get random bytes: %s", strerror(errno));
        return EXIT_ERROR;
    }
    buffer secret = {0};
    hex_encode(&secret, (tags_bytes){random, sizeof random}, true);
    explicit_bzero(random, sizeof random);
    exit_code code = secret.failed ? EXIT_ERROR : set_secret(call, buffer_bytes(&secret));
    if (code == EXIT_OK &&
        !(buffer_append_string(&secret, "\n") && output_write(buffer_bytes(&secret)))) {
        code = EXIT_ERROR;
    }
    wipe(&secret);
    buffer_free(&secret);
    return code;
}

/* The shell makes the file of `>clerk.secret`, and by default lets everyone read it. */
static void make_output_private(const invocation *call)
{
    struct stat file;
    if (option_value(call, &secret_file_option) == NULL &&
        option_value(call, &delete_option) == NULL && fstat(STDOUT_FILENO, &file) == 0 &&
        S_ISREG(file.st_mode) && (file.st_mode & (S_IRWXG | S_IRWXO)) != 0 &&
        fchmod(STDOUT_FILENO, file.st_mode & S_IRWXU) != 0) {
        report("note: others may read the file that the secret goes to: %s", strerror(errno));
    }
}

static exit_code run_secret(const invocation *call)
{
    const char *path = option_value(call, &secret_file_option);
    bool deletes = option_value(call, &delete_option) != NULL;
    if (!check_text(NULL, call->arguments[0]) ||
        !(!deletes || path == NULL || report("give --delete or --secret-file, not both"))) {
        return EXIT_ERROR;
    }
    if (deletes) {
        return set_secret(call, (tags_bytes){0});
    }
    return path != NULL ? set_from_file(call, path) : set_at_random(call);
}

const command secret_command = {
    .name = "secret",
    .run = run_secret,
    .prepare = make_output_private,
    .least_arguments = 1,
    .most_arguments = 1,
    .synopsis = "STORE NAME",
    .summary = "make the secret that a principal logs in with",
    .details = "Gives the principal NAME, or 'owner', a new secret for logging in to a server. It\n"
               "is random, and is printed this once: the store keeps only a hash. One from\n"
               "--secret-file should be random too, and must have 16 bytes or more.\n"
               "A file that the secret is printed to loses its group's and others' permissions.\n",
    .options = {&secret_file_option, &delete_option}};
