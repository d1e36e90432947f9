/* `tagkv init` and `tagkv policy`: what holds for the whole store. */
#include "cli/maintenance.h"
#include "cli/report.h"
#include "formats/times.h"
#include "options.h"
#include "printer.h"
#include "privacy_commands.h"
#include "store.h"

static const command_option audit_option = {"audit", 0, "MODE",
                                            "log every access: 'batched' or 'strict'"};
static const command_option retention_option = {"retention", 0, "PERIOD",
                                                "how long the log keeps an event (default 365d)"};
const command_option ledger_option = {"ledger", 0, "PATH",
                                      "the ledger of erasures (default STORE.erasures)"};

#define POLICY_OPTIONS &audit_option, &retention_option, &region_option, &ledger_option

static const char *const audit_modes[] = {
    [TAGKV_UNAUDITED] = "off", [TAGKV_BATCHED] = "batched", [TAGKV_STRICT] = "strict"};

static bool policy_given(const invocation *call)
{
    static const command_option *const options[] = {POLICY_OPTIONS};
    bool given = false;
    for (size_t i = 0; i < sizeof options / sizeof *options; i++) {
        given = given || option_value(call, options[i]) != NULL;
    }
    return given;
}

static bool parse_audit_mode(const char *text, tagkv_audit_mode *mode)
{
    for (tagkv_audit_mode each = TAGKV_UNAUDITED; each <= TAGKV_STRICT; each++) {
        if (strcmp(text, audit_modes[each]) == 0) {
            *mode = each;
            return true;
        }
    }
    return report("--audit takes 'batched' or 'strict', not '%s'", text);
}

/* Changes only what the options name. */
static bool parse_policy(const invocation *call, tagkv_policy *policy)
{
    const char *mode = option_value(call, &audit_option);
    const char *ledger = option_value(call, &ledger_option);
    const char *region = NULL;
    if ((mode != NULL && !parse_audit_mode(mode, &policy->audit)) ||
        !option_period(call, &retention_option, &policy->retention_ms) ||
        !option_text(call, &region_option, &region)) {
        return false;
    }
    if (ledger != NULL && (*ledger == '\0' || strlen(ledger) > TAGKV_MAX_PATH)) {
        return report("--ledger takes a path of 1 to %d bytes", TAGKV_MAX_PATH);
    }
    if (region != NULL) {
        memcpy(policy->region, region, strlen(region) + 1);
    }
    if (ledger != NULL) {
        memcpy(policy->ledger, ledger, strlen(ledger) + 1);
    }
    return option_value(call, &retention_option) == NULL || policy->audit != TAGKV_UNAUDITED ||
           report("--retention is that of the audit log, and needs --audit; records take --ttl");
}

static exit_code run_init(const invocation *call)
{
    tagkv_policy policy = {0};
    tagkv *owner = parse_policy(call, &policy) ? store_open(call, STORE_INIT) : NULL;
    bool ok = owner != NULL && store_close(owner, !policy_given(call) ||
                                                      succeeded(tagkv_set_policy(owner, &policy)));
    return ok ? EXIT_OK : EXIT_ERROR;
}

static void print_policy(printer *to, const tagkv_policy *policy)
{
    time_text retention = period_format(policy->retention_ms);
    printer_text(to, "audit", audit_modes[policy->audit]);
    printer_text(to, "retention", policy->audit != TAGKV_UNAUDITED ? retention.text : NULL);
    printer_text(to, "region", policy->region[0] != '\0' ? policy->region : NULL);
    printer_text(to, "ledger", policy->ledger[0] != '\0' ? policy->ledger : NULL);
    printer_end_row(to);
}

static bool change_policy(const invocation *call, tagkv *owner, tagkv_policy *policy)
{
    return parse_policy(call, policy) && succeeded(tagkv_set_policy(owner, policy)) &&
           succeeded(tagkv_get_policy(owner, policy));
}

static exit_code run_policy(const invocation *call)
{
    bool changes = policy_given(call);
    tagkv_policy policy;
    printer to;
    bool ok = printer_open(&to, style_asked_for(call, STYLE_FIELDS));
    tagkv *owner = ok ? store_open(call, changes ? STORE_WRITE : STORE_READ) : NULL;
    ok = owner != NULL && store_close(owner, succeeded(tagkv_get_policy(owner, &policy)) &&
                                                 (!changes || change_policy(call, owner, &policy)));
    if (ok) {
        print_policy(&to, &policy);
    }
    return printer_close(&to, ok) ? EXIT_OK : EXIT_ERROR;
}

command init_with_policy(void)
{
    static const command_option *const added[] = {POLICY_OPTIONS, NULL};
    return command_extended(&init_command, run_init, added);
}

const command policy_command = {
    .name = "policy",
    .run = run_policy,
    .synopsis = "STORE",
    .summary = "show or change the store's auditing, region and ledger",
    .details = "Changes what the options name, and prints the policy. A 'batched' log is durable\n"
               "within a second, and a 'strict' one before each answer. Auditing cannot be turned\n"
               "off, nor the region changed to one where some record may not be.\n",
    .options = {POLICY_OPTIONS, &json_option, &unaudited_option}};
