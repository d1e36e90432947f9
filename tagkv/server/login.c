#include "login.h"

#include <stdlib.h>

#include "formats/text.h"

static login *allocate(const char *principal, tags_bytes secret, tags_bytes ns)
{
    login *made = calloc(1, sizeof *made + ns.size + secret.size);
    if (made == NULL) {
        return NULL;
    }
    made->references = 1;
    made->is_owner = strcmp(principal, TAGKV_OWNER) == 0;
    memcpy(made->principal, principal, strnlen(principal, TAGKV_MAX_TEXT));
    made->ns = (tags_bytes){memcpy(made->bytes, ns.data, ns.size), ns.size};
    size_t kept = made->is_owner ? 0 : secret.size;
    made->secret = (tags_bytes){memcpy(made->bytes + ns.size, secret.data, kept), kept};
    return made;
}

login *login_as_owner(const server *host)
{
    login *made = allocate(TAGKV_OWNER, text_of(""), text_of(TAGKV_DEFAULT_NAMESPACE));
    if (made != NULL) {
        made->handle = host->owner;
    }
    return made;
}

static tags_status enter(const server *host, const char *principal, tags_bytes secret,
                         tags_bytes ns, login **made)
{
    login *entered = allocate(principal, secret, ns);
    if (entered == NULL) {
        return TAGS_NO_MEMORY;
    }
    entered->handle = host->owner;
    if (!entered->is_owner || !text_is(ns, TAGKV_DEFAULT_NAMESPACE)) {
        tags_status status = tagkv_open_as(host->owner, principal, ns, NULL, &entered->handle);
        if (status != TAGS_OK) {
            login_release(entered);
            return status == TAGS_DENIED || status == TAGS_INVALID ? TAGS_NOT_FOUND : status;
        }
        entered->owns_handle = true;
    }
    *made = entered;
    return TAGS_OK;
}

typedef struct home {
    char name[TAGKV_MAX_NAMESPACE_NAME];
    size_t size;
} home;

static bool sorts_before(tags_bytes one, tags_bytes other)
{
    int order = memcmp(one.data, other.data, one.size < other.size ? one.size : other.size);
    return order < 0 || (order == 0 && one.size < other.size);
}

/* Of those they have a grant for, it is the one that bears their name, or else the first by name.
 */
static tags_status consider_home(void *context, const char *principal, bool has_secret,
                                 const tagkv_grant *grant)
{
    (void)has_secret;
    home *best = context;
    tags_bytes so_far = {best->name, best->size};
    if (grant != NULL && !text_is(so_far, principal) &&
        (best->size == 0 || text_is(grant->ns, principal) || sorts_before(grant->ns, so_far))) {
        best->size = grant->ns.size;
        memcpy(best->name, grant->ns.data, best->size);
    }
    return TAGS_OK;
}

static tags_status enter_home(const server *host, const char *principal, tags_bytes secret,
                              login **made)
{
    if (strcmp(principal, TAGKV_OWNER) == 0) {
        return enter(host, principal, secret, text_of(TAGKV_DEFAULT_NAMESPACE), made);
    }
    home best = {.size = 0};
    tags_status status = tagkv_list_grants(host->owner, principal, consider_home, &best);
    if (status != TAGS_OK || best.size == 0) {
        return status != TAGS_OK ? status : TAGS_NOT_FOUND;
    }
    return enter(host, principal, secret, (tags_bytes){best.name, best.size}, made);
}

tags_status login_with_secret(const server *host, const char *principal, tags_bytes secret,
                              login **made)
{
    tags_status status = tagkv_authenticate(host->owner, principal, secret);
    return status == TAGS_OK ? enter_home(host, principal, secret, made) : status;
}

bool is_numbered_database(tags_bytes name)
{
    const char *digits = name.data;
    return (name.size == 1 && digits[0] >= '1' && digits[0] <= '9') ||
           (name.size == 2 && digits[0] == '1' && digits[1] >= '0' &&
            digits[1] < '0' + NUMBERED_DATABASES - 10);
}

tags_status login_confirm(const server *host, const login *user)
{
    return user->is_owner ? TAGS_OK
                          : tagkv_authenticate(host->owner, user->principal, user->secret);
}

tags_status login_select(const server *host, const login *current, tags_bytes name, login **made)
{
    const char *principal = current->principal;
    tags_status status = login_confirm(host, current);
    if (status != TAGS_OK) {
        return status;
    }
    if (text_is(name, "0")) {
        return enter_home(host, principal, current->secret, made);
    }
    if (name.size == 0 || name.size > TAGKV_MAX_NAMESPACE_NAME) {
        return TAGS_NOT_FOUND;
    }
    status = enter(host, principal, current->secret, name, made);
    if (status != TAGS_NOT_FOUND || !current->is_owner || !is_numbered_database(name)) {
        return status;
    }
    status = tagkv_create_namespace(host->owner, name, NULL);
    return status == TAGS_OK || status == TAGS_EXISTS
               ? enter(host, principal, current->secret, name, made)
               : status;
}

static tags_status note_secret(void *possible, const char *principal, bool has_secret,
                               const tagkv_grant *grant)
{
    (void)principal, (void)grant;
    *(bool *)possible |= has_secret;
    return TAGS_OK;
}

tags_status login_is_possible(const server *host, bool *possible)
{
    *possible = false;
    return tagkv_list_grants(host->owner, NULL, note_secret, possible);
}

tags_status login_join(const login *user, tagkv_txn *txn, const char *purpose, tagkv_txn *view)
{
    tags_status status = tagkv_txn_join(txn, user->handle, view);
    return status == TAGS_OK ? tagkv_txn_set_purpose(view, purpose) : status;
}

login *login_share(login *held)
{
    held->references++;
    return held;
}

void login_release(login *held)
{
    if (held == NULL || --held->references > 0) {
        return;
    }
    if (held->owns_handle) {
        tagkv_detach(held->handle);
    }
    explicit_bzero(held->bytes, held->ns.size + held->secret.size);
    free(held);
}
