/* The verbs that log in and set up a connection. */
#include "verbs/session.h"

#include <stdlib.h>

#include "formats/text.h"
#include "verbs/multi.h"
#include "verbs/table.h"

enum {
    BRAKE_US = 100000,
    MAX_FAILED_LOGINS = 5
};

tags_status session_set_text(char **field, tags_bytes text)
{
    char *copy = text.size > 0 ? strndup(text.data, text.size) : NULL;
    if (copy == NULL && text.size > 0) {
        return TAGS_NO_MEMORY;
    }
    free(*field);
    *field = copy;
    return TAGS_OK;
}

bool session_check_name(call *asked, tags_bytes name)
{
    const char *letters = name.data;
    for (size_t i = 0; i < name.size; i++) {
        if (letters[i] < '!' || letters[i] > '~') {
            refuse(asked,
                   "ERR Client names cannot contain spaces, newlines or special characters.");
            return false;
        }
    }
    if (name.size > TAGKV_MAX_TEXT) {
        refuse(asked, "ERR a client's name may have at most %d bytes", TAGKV_MAX_TEXT);
    }
    return name.size <= TAGKV_MAX_TEXT;
}

/* ---- Logins. Each is a job, since the log may have to be synced; the loop then takes it up. ----
 */

static void adopt_login(call *asked)
{
    client *peer = asked->peer;
    if (asked->next_user == NULL) {
        return;
    }
    if (peer->user != NULL && strcmp(peer->user->principal, asked->next_user->principal) != 0) {
        watch_forget(&peer->at.watching);
    }
    login_release(peer->user);
    peer->user = asked->user = asked->next_user;
    asked->next_user = NULL;
}

static tags_status then_adopt(call *asked)
{
    adopt_login(asked);
    return answer_ok(asked);
}

static tags_status then_brake(call *asked)
{
    client *peer = asked->peer;
    peer->braked_until_us = monotonic_us() + ((uint64_t)BRAKE_US << peer->failed_logins);
    peer->at.is_closing = ++peer->failed_logins == MAX_FAILED_LOGINS;
    return refuse(asked, "WRONGPASS invalid username-password pair or user is disabled.");
}

/* Clients that are given only a password call its user "default". */
static tags_status log_in(call *asked, tags_bytes name, tags_bytes secret, verb_handler *then)
{
    const char *colon = memchr(secret.data, ':', secret.size);
    if (text_is(name, "default") && colon != NULL) {
        name = (tags_bytes){secret.data, (size_t)(colon - (const char *)secret.data)};
        secret = (tags_bytes){colon + 1, secret.size - name.size - 1};
    } else if (text_is(name, "default")) {
        name = text_of(TAGKV_OWNER);
    }
    text_argument principal;
    tags_status status =
        secret.size <= LOGIN_MAX_SECRET ? parse_text(name, &principal) : TAGS_DENIED;
    if (status == TAGS_OK) {
        status = login_with_secret(asked->host, principal.text, secret, &asked->next_user);
    }
    if (status == TAGS_NOT_FOUND) {
        return refuse(asked, "NOPERM this principal has no grant for any namespace");
    }
    bool is_wrong = status == TAGS_DENIED || status == TAGS_INVALID;
    asked->then = is_wrong ? then_brake : then;
    return is_wrong ? TAGS_OK : status;
}

static tags_status run_auth(call *asked)
{
    if (asked->count > 3) {
        return refuse_syntax(asked);
    }
    return log_in(asked, asked->count == 3 ? asked->arguments[1] : text_of("default"),
                  asked->arguments[asked->count - 1], then_adopt);
}

typedef struct greeting {
    int64_t protocol;              /* or 0 */
    const tags_bytes *credentials; /* a name and a secret, or NULL */
    const tags_bytes *name;
} greeting;

static bool parse_hello(call *asked, greeting *hello)
{
    *hello = (greeting){0};
    if (asked->count > 1 && !parse_integer(asked->arguments[1], &hello->protocol)) {
        refuse(asked, "ERR Protocol version is not an integer or out of range");
        return false;
    }
    if (asked->count > 1 && hello->protocol != 2 && hello->protocol != 3) {
        refuse(asked, "NOPROTO unsupported protocol version");
        return false;
    }
    for (size_t i = 2; i < asked->count; i++) {
        const tags_bytes *option = &asked->arguments[i];
        if (is_word(*option, "auth") && i + 2 < asked->count) {
            hello->credentials = option + 1;
            i += 2;
        } else if (is_word(*option, "setname") && i + 1 < asked->count) {
            hello->name = option + 1;
            i++;
        } else {
            refuse(asked, "ERR Syntax error in HELLO option");
            return false;
        }
    }
    return hello->name == NULL || session_check_name(asked, *hello->name);
}

static tags_status then_greet(call *asked)
{
    greeting hello;
    parse_hello(asked, &hello);
    adopt_login(asked);
    if (hello.name != NULL) {
        TRY(session_set_text(&asked->peer->name, *hello.name));
    }
    replies *out = asked->out;
    out->is_resp3 = hello.protocol == 0 ? out->is_resp3 : hello.protocol == 3;
    reply_map(out, 7);
    reply_string(out, "server");
    reply_string(out, "tagkv");
    reply_string(out, "version");
    reply_string(out, REDIS_VERSION);
    reply_string(out, "proto");
    reply_integer(out, out->is_resp3 ? 3 : 2);
    reply_string(out, "id");
    reply_integer(out, (int64_t)asked->peer->id);
    reply_string(out, "mode");
    reply_string(out, "standalone");
    reply_string(out, "role");
    reply_string(out, "master");
    reply_string(out, "modules");
    reply_array(out, 0);
    return TAGS_OK;
}

static tags_status run_hello(call *asked)
{
    greeting hello;
    if (!parse_hello(asked, &hello)) {
        return TAGS_OK;
    }
    if (hello.credentials != NULL) {
        return log_in(asked, hello.credentials[0], hello.credentials[1], then_greet);
    }
    if (asked->user == NULL) {
        return refuse(asked, "NOAUTH send AUTH first, or HELLO with AUTH, a name and a secret");
    }
    asked->then = then_greet;
    return TAGS_OK;
}

/* In the same words whether the namespace is missing or another's. */
static tags_status run_select(call *asked)
{
    tags_status status =
        login_select(asked->host, asked->user, asked->arguments[1], &asked->next_user);
    if (status == TAGS_NOT_FOUND) {
        return refuse(asked, "ERR DB index is out of range");
    }
    asked->then = then_adopt;
    return status;
}

/* ---- The rest ---- */

static tags_status run_purpose(call *asked)
{
    if (asked->count > 2) {
        return refuse_arity(asked);
    }
    if (asked->count == 1) {
        reply_string(asked->out, asked->purpose);
        return TAGS_OK;
    }
    text_argument purpose;
    TRY(parse_text(asked->arguments[1], &purpose));
    tagkv_txn trial; /* so that a bad one is refused now, and not by every later command */
    TRY(tagkv_begin_read(asked->user->handle, &trial));
    tags_status status =
        tagkv_txn_set_purpose(&trial, purpose.text[0] != '\0' ? purpose.text : NULL);
    tagkv_abort(&trial);
    TRY(status);
    TRY(session_set_text(&asked->peer->purpose, asked->arguments[1]));
    return answer_ok(asked);
}

/* A trusted peer that has logged in as a tenant is not made the owner again. */
static tags_status run_reset(call *asked)
{
    client *peer = asked->peer;
    bool stays_owner = peer->is_trusted && peer->user != NULL && peer->user->is_owner;
    multi_end(peer);
    if (peer->user != NULL) {
        peer->connected_us = monotonic_us(); /* time to log in again, which a stranger has had */
    }
    login_release(peer->user);
    peer->user = asked->user = stays_owner ? login_as_owner(asked->host) : NULL;
    peer->output.is_resp3 = false;
    TRY(session_set_text(&peer->name, text_of("")));
    TRY(session_set_text(&peer->purpose, text_of("")));
    reply_status(asked->out, "RESET");
    return TAGS_OK;
}

static tags_status run_quit(call *asked)
{
    asked->peer->at.is_closing = true;
    return answer_ok(asked);
}

static tags_status run_echo(call *asked)
{
    reply_bulk(asked->out, asked->arguments[1]);
    return TAGS_OK;
}

static tags_status run_ping(call *asked)
{
    if (asked->count > 1) {
        return asked->count == 2 ? run_echo(asked) : refuse_arity(asked);
    }
    reply_status(asked->out, "PONG");
    return TAGS_OK;
}

const verb session_verbs[] = {
    {"auth", run_auth, -2, VERB_LOGIN, NO_KEYS, VERB_FOR_STRANGERS},
    {"hello", run_hello, -1, VERB_LOGIN, NO_KEYS, VERB_FOR_STRANGERS},
    {"select", run_select, 2, VERB_LOGIN, NO_KEYS, 0},
    {"tags.purpose", run_purpose, -1, VERB_SESSION, NO_KEYS, 0},
    {"reset", run_reset, 1, VERB_SESSION, NO_KEYS, VERB_FOR_STRANGERS | VERB_NOT_QUEUED},
    {"quit", run_quit, -1, VERB_PLAIN, NO_KEYS, VERB_FOR_STRANGERS | VERB_NOT_QUEUED},
    {"echo", run_echo, 2, VERB_PLAIN, NO_KEYS, 0},
    {"ping", run_ping, -1, VERB_PLAIN, NO_KEYS, 0},
    {0},
};
