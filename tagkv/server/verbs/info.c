/* The verbs that describe the server. A tenant is told of nobody else, not even how many there are.
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/escape.h"
#include "formats/text.h"
#include "protocol/glob.h"
#include "verbs/session.h"
#include "verbs/table.h"

enum {
    LINE_SIZE = 4096,
    MAX_CONFIG_PATTERN = 128
};

typedef struct page {
    spool text;
    bool has_failed;
} page;

__attribute__((format(printf, 2, 3))) static void add(page *lines, const char *format, ...)
{
    char line[LINE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    lines->has_failed |= !spool_append(&lines->text, line, strlen(line));
}

static tags_status answer_page(call *asked, page *lines)
{
    reply_text(asked->out, spool_from(&lines->text, 0));
    spool_free(&lines->text);
    return lines->has_failed ? TAGS_NO_MEMORY : TAGS_OK;
}

/* ---- INFO ---- */

static bool open_section(const call *asked, page *lines, const char *name)
{
    bool is_wanted = asked->count == 1;
    for (size_t i = 1; i < asked->count; i++) {
        tags_bytes section = asked->arguments[i];
        is_wanted |= is_word(section, name) || is_word(section, "all") ||
                     is_word(section, "default") || is_word(section, "everything");
    }
    if (is_wanted) {
        add(lines, "%s# %c%s\r\n", spool_size(&lines->text) > 0 ? "\r\n" : "", name[0] - 'a' + 'A',
            name + 1);
    }
    return is_wanted;
}

/* What is resident and is not a file's, as the store's pages are. 0 if /proc cannot tell. */
static size_t anonymous_bytes(void)
{
    size_t resident = 0;
    size_t shared = 0;
    FILE *pages = fopen("/proc/self/statm", "re");
    bool known = pages != NULL && fscanf(pages, "%*u %zu %zu", &resident, &shared) == 2;
    if (pages != NULL) {
        fclose(pages);
    }
    return known ? (resident - shared) * (size_t)sysconf(_SC_PAGESIZE) : 0;
}

static void describe_for_owner(const call *asked, page *lines)
{
    const server *host = asked->host;
    if (open_section(asked, lines, "clients")) {
        add(lines, "connected_clients:%zu\r\nmaxclients:%zu\r\nbuffered_bytes:%zu\r\n",
            host->client_count, host->limits.clients, host->buffered_bytes);
        add(lines, "blocked_clients:0\r\n"); /* no command waits for a key */
    }
    if (open_section(asked, lines, "memory")) {
        add(lines, "used_memory:%zu\r\n", anonymous_bytes());
    }
    if (open_section(asked, lines, "stats")) {
        add(lines, "total_connections_received:%" PRIu64 "\r\n", host->connections);
        add(lines, "total_commands_processed:%" PRIu64 "\r\n", host->commands);
        add(lines, "total_commits:%" PRIu64 "\r\n", host->commits);
    }
}

static tags_status run_info(call *asked)
{
    const server *host = asked->host;
    page lines = {0};
    if (open_section(asked, &lines, "server")) {
        add(&lines, "redis_version:" REDIS_VERSION "\r\nredis_mode:standalone\r\n");
        add(&lines, "tagkv_version:" TAGS_RELEASE "\r\nprocess_id:%d\r\n", getpid());
        add(&lines, "uptime_in_seconds:%" PRIu64 "\r\n",
            (monotonic_us() - host->started_us) / 1000000);
    }
    if (asked->user->is_owner) {
        describe_for_owner(asked, &lines);
    }
    if (open_section(asked, &lines, "persistence")) {
        add(&lines, "loading:0\r\ndurability:%s\r\n", host->is_relaxed ? "relaxed" : "durable");
    }
    if (open_section(asked, &lines, "replication")) {
        add(&lines, "role:master\r\nconnected_slaves:0\r\n");
    }
    if (open_section(asked, &lines, "cluster")) {
        add(&lines, "cluster_enabled:0\r\n");
    }
    uint64_t keys = 0;
    tagkv_stats stats;
    if (open_section(asked, &lines, "keyspace") && tagkv_txn_count(asked->txn, &keys) == TAGS_OK &&
        keys > 0 && tagkv_get_stats(asked->user->handle, &stats) == TAGS_OK) {
        add(&lines, "db0:keys=%" PRIu64 ",bytes=%" PRIu64 "\r\n", keys, stats.bytes);
    }
    return answer_page(asked, &lines);
}

/* ---- CLIENT ---- */

static bool may_see(const call *asked, const client *other)
{
    return asked->user->is_owner ||
           (other->user != NULL && strcmp(other->user->principal, asked->user->principal) == 0 &&
            text_equals(other->user->ns, asked->user->ns));
}

/* Its spaces are escaped too, since they part the fields. */
static void add_field(page *lines, const char *name, tags_bytes value)
{
    char escaped[TAGKV_MAX_TEXT * ESCAPE_GROWTH];
    size_t size = escape(escaped, value, false);
    add(lines, " %s=", name);
    for (size_t i = 0; i < size; i++) {
        const char *shown = escaped[i] == ' ' ? "\\x20" : &escaped[i];
        lines->has_failed |= !spool_append(&lines->text, shown, escaped[i] == ' ' ? 4 : 1);
    }
}

static void describe_client(page *lines, const client *peer)
{
    add(lines, "id=%" PRIu64 " addr=%s name=%s age=%" PRIu64 " resp=%d", peer->id,
        peer->address.text, peer->name != NULL ? peer->name : "",
        (monotonic_us() - peer->connected_us) / 1000000, peer->output.is_resp3 ? 3 : 2);
    size_t input = spool_size(&peer->input);
    size_t output = spool_size(&peer->output.bytes);
    add(lines, " idle=%" PRIu64 " multi=%" PRId64 " qbuf=%zu omem=%zu tot-mem=%zu",
        (monotonic_us() - peer->served_us) / 1000000,
        peer->at.multi.is_open ? (int64_t)peer->at.multi.count : -1, input, output, input + output);
    /* Clients expect these, for what Redis has and we do not. */
    add(lines, " db=0 sub=0 psub=0 qbuf-free=0 argv-mem=0 obl=0 oll=0");
    add_field(lines, "user", text_of(peer->user != NULL ? peer->user->principal : ""));
    add_field(lines, "ns", peer->user != NULL ? peer->user->ns : text_of(""));
    add(lines, "\n");
}

static tags_status list_clients(call *asked, bool just_this)
{
    page lines = {0};
    for (client *peer = TAILQ_FIRST(&asked->host->clients); peer;
         peer = TAILQ_NEXT(peer, among_all)) {
        if (just_this ? peer == asked->peer : may_see(asked, peer)) {
            describe_client(&lines, peer);
        }
    }
    return answer_page(asked, &lines);
}

static tags_status kill_clients(call *asked)
{
    tags_bytes which = asked->arguments[3];
    bool by_user = is_word(asked->arguments[2], "user");
    int64_t id = 0;
    if (!by_user && (!is_word(asked->arguments[2], "id") || !parse_integer(which, &id))) {
        return refuse_syntax(asked);
    }
    int64_t count = 0;
    for (client *peer = TAILQ_FIRST(&asked->host->clients); peer;
         peer = TAILQ_NEXT(peer, among_all)) {
        bool matches = by_user ? peer->user != NULL && text_is(which, peer->user->principal)
                               : peer->id == (uint64_t)id;
        if (matches && peer != asked->peer && may_see(asked, peer)) {
            client_drop(peer);
            count++;
        }
    }
    return answer_integer(asked, count);
}

static bool is_subcommand(const call *asked, const char *name, size_t count)
{
    return is_word(asked->arguments[1], name) && asked->count == count;
}

static tags_status run_client(call *asked)
{
    if (is_subcommand(asked, "id", 2)) {
        return answer_integer(asked, (int64_t)asked->peer->id);
    }
    if (is_subcommand(asked, "getname", 2)) {
        reply_string(asked->out, asked->peer->name);
        return TAGS_OK;
    }
    if (is_subcommand(asked, "setname", 3)) {
        if (!session_check_name(asked, asked->arguments[2])) {
            return TAGS_OK;
        }
        TRY(session_set_text(&asked->peer->name, asked->arguments[2]));
        return answer_ok(asked);
    }
    if (is_subcommand(asked, "setinfo", 4)) {
        return answer_ok(asked); /* a library's name or version, which nothing here needs */
    }
    if (is_subcommand(asked, "info", 2) || is_subcommand(asked, "list", 2)) {
        return list_clients(asked, is_subcommand(asked, "info", 2));
    }
    return is_subcommand(asked, "kill", 4) ? kill_clients(asked) : refuse_subcommand(asked);
}

/* ---- COMMAND, CONFIG and TIME ---- */

static void describe_verb(replies *out, const verb *described)
{
    if (described == NULL) {
        reply_null(out);
        return;
    }
    bool writes = described->kind == VERB_WRITES || (described->flags & VERB_CHANGES) != 0;
    bool reads = described->kind == VERB_READS;
    reply_array(out, 10);
    reply_string(out, described->name);
    reply_integer(out, described->arity);
    reply_array(out, writes || reads);
    if (writes || reads) {
        reply_status(out, writes ? "write" : "readonly");
    }
    reply_integer(out, described->keys.first);
    reply_integer(out, described->keys.last);
    reply_integer(out, described->keys.step);
    for (int i = 0; i < 4; i++) {
        reply_array(out, 0); /* categories, tips, key specifications and subcommands */
    }
}

static tags_status run_command(call *asked)
{
    size_t count = 0;
    const verb *const *all = verbs_all(&count);
    if (asked->count > 2 && is_word(asked->arguments[1], "info")) {
        reply_array(asked->out, asked->count - 2);
        for (size_t i = 2; i < asked->count; i++) {
            describe_verb(asked->out, verb_named(asked->arguments[i]));
        }
    } else if (asked->count == 1 || is_subcommand(asked, "info", 2)) {
        reply_array(asked->out, count);
        for (size_t i = 0; i < count; i++) {
            describe_verb(asked->out, all[i]);
        }
    } else if (is_subcommand(asked, "list", 2)) {
        reply_array(asked->out, count);
        for (size_t i = 0; i < count; i++) {
            reply_string(asked->out, all[i]->name);
        }
    } else if (is_subcommand(asked, "count", 2)) {
        reply_integer(asked->out, (int64_t)count);
    } else {
        return refuse_subcommand(asked);
    }
    return TAGS_OK;
}

/* Gives the name to answer with, or NULL `data`. Redis repeats the client's letters, if it can. */
static tags_bytes name_asked_for(const call *asked, const char *setting)
{
    for (size_t i = 2; i < asked->count; i++) {
        tags_bytes pattern = asked->arguments[i];
        char folded[MAX_CONFIG_PATTERN];
        size_t size = pattern.size <= sizeof folded ? pattern.size : 0;
        for (size_t at = 0; at < size; at++) {
            folded[at] = lower_case(((const char *)pattern.data)[at]);
        }
        if (size > 0 && glob_matches((tags_bytes){folded, size}, text_of(setting))) {
            return is_word(pattern, setting) ? pattern : text_of(setting);
        }
    }
    return (tags_bytes){0};
}

/* The settings that tools ask for, with the values that would make Redis behave as we do. */
static tags_status run_config(call *asked)
{
    if (!is_word(asked->arguments[1], "get") || asked->count < 3) {
        return refuse_subcommand(asked);
    }
    const char *const settings[][2] = {
        {"save", ""},
        {"appendonly", "yes"},
        {"appendfsync", asked->host->is_relaxed ? "everysec" : "always"},
        {"databases", "16"},
        {"maxmemory-policy", "noeviction"},
    };
    size_t total = sizeof settings / sizeof *settings;
    size_t count = 0;
    for (size_t i = 0; i < total; i++) {
        count += name_asked_for(asked, settings[i][0]).data != NULL;
    }
    reply_map(asked->out, count);
    for (size_t i = 0; i < total; i++) {
        tags_bytes name = name_asked_for(asked, settings[i][0]);
        if (name.data != NULL) {
            reply_bulk(asked->out, name);
            reply_string(asked->out, settings[i][1]);
        }
    }
    return TAGS_OK;
}

static tags_status run_time(call *asked)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    const long parts[] = {now.tv_sec, now.tv_nsec / 1000};
    reply_array(asked->out, 2);
    for (size_t i = 0; i < 2; i++) {
        char digits[24];
        snprintf(digits, sizeof digits, "%ld", parts[i]);
        reply_string(asked->out, digits);
    }
    return TAGS_OK;
}

const verb info_verbs[] = {
    {"info", run_info, -1, VERB_READS, NO_KEYS, 0},
    {"client", run_client, -2, VERB_SESSION, NO_KEYS, 0},
    {"command", run_command, -1, VERB_PLAIN, NO_KEYS, 0},
    {"config", run_config, -2, VERB_PLAIN, NO_KEYS, 0},
    {"time", run_time, 1, VERB_PLAIN, NO_KEYS, 0},
    {0},
};
