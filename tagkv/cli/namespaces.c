/* `tagkv ns`. Its first operand is an action, so the store is the second. */
#include <string.h>

#include "cli/maintenance.h"
#include "cli/report.h"
#include "commands.h"
#include "namespace_list.h"
#include "privacy/rules.h"
#include "settings.h"
#include "store.h"

static tags_bytes name_in(const invocation *call)
{
    return (tags_bytes){call->arguments[0], strlen(call->arguments[0])};
}

static bool create_with_rules(const invocation *call, tagkv *owner, const tagkv_settings *settings,
                              const rule_changes *rules)
{
    tags_bytes name = name_in(call);
    if (!namespace_succeeded(call, name, tagkv_create_namespace(owner, name, settings))) {
        return false;
    }
    if (rules_apply(owner, name, rules)) {
        return true;
    }
    succeeded(tagkv_destroy_namespace(owner, name)); /* or it would take records without them */
    return false;
}

static bool create(const invocation *call)
{
    tagkv_settings settings = {0};
    rule_changes rules;
    bool ok = settings_parse(call, &settings) && rules_parse(call, &rules);
    tagkv *db = ok ? store_open(call, STORE_CREATE) : NULL;
    return db != NULL && store_close(db, create_with_rules(call, db, &settings, &rules));
}

static bool change_settings(const invocation *call, tagkv *db, tags_bytes name,
                            const rule_changes *rules)
{
    tagkv *ns = NULL;
    tagkv_stats stats;
    bool ok = namespace_succeeded(call, name, tagkv_open_namespace(db, name, &ns)) &&
              succeeded(tagkv_get_stats(ns, &stats)) && settings_parse(call, &stats.settings) &&
              rules_apply(db, name, rules) &&
              (!settings_given(call) || succeeded(tagkv_set_namespace(db, name, &stats.settings)));
    tagkv_detach(ns);
    return ok;
}

static bool set(const invocation *call)
{
    if (!settings_given(call) && !rules_given(call)) {
        return report("ns set needs --max-keys, --max-bytes, --secure, --ttl or --region");
    }
    rule_changes rules;
    tagkv *db = rules_parse(call, &rules) ? store_open(call, STORE_WRITE) : NULL;
    return db != NULL && store_close(db, change_settings(call, db, name_in(call), &rules));
}

static bool destroy(const invocation *call)
{
    tags_bytes name = name_in(call);
    tagkv *db = store_open(call, STORE_WRITE);
    return db != NULL &&
           store_close(db, namespace_succeeded(call, name, tagkv_destroy_namespace(db, name)));
}

typedef struct action {
    const char *name;
    bool (*run)(const invocation *call);
    bool takes_name; /* or else --json */
    bool takes_settings;
} action;

static bool run_action(const action *chosen, const invocation *line)
{
    invocation call = *line;
    call.store = *call.arguments++;
    call.argument_count--;
    if (call.argument_count != (chosen->takes_name ? 1 : 0)) {
        return report("usage: tagkv ns %s STORE%s", chosen->name,
                      chosen->takes_name ? " NAME" : "");
    }
    if ((settings_given(&call) || rules_given(&call)) && !chosen->takes_settings) {
        return report("only ns create and ns set take settings and rules");
    }
    if (option_value(&call, &json_option) != NULL && chosen->takes_name) {
        return report("of the actions of ns, only list and rules take --json");
    }
    return chosen->run(&call);
}

static exit_code run_ns(const invocation *call)
{
    static const action actions[] = {{"create", create, true, true},
                                     {"list", namespace_list, false, false},
                                     {"rules", rules_list, false, false},
                                     {"set", set, true, true},
                                     {"destroy", destroy, true, false}};
    for (size_t i = 0; i < sizeof actions / sizeof *actions; i++) {
        if (strcmp(call->store, actions[i].name) == 0) {
            return run_action(&actions[i], call) ? EXIT_OK : EXIT_ERROR;
        }
    }
    report("'%s' is not an action of ns: use create, list, rules, set or destroy", call->store);
    return EXIT_ERROR;
}

const command ns_command = {
    .name = "ns",
    .run = run_ns,
    .least_arguments = 1,
    .most_arguments = 2,
    .synopsis = "ACTION STORE [NAME]",
    .summary = "manage namespaces, with their quotas and rules",
    .details =
        "  create STORE NAME   adds a namespace, and creates STORE if needed\n"
        "  list STORE          prints each with its usage and quotas, sorted by name\n"
        "  rules STORE         prints the regions and default times to live of each\n"
        "  set STORE NAME      changes the settings that are given, and keeps the rest\n"
        "  destroy STORE NAME  deletes one, and zeroes its name, keys and values\n"
        "\n"
        "A name has 1 to 255 bytes. Commands use 'default' unless they are given --ns.\n"
        "--ttl sets the life of new records, or with --purpose of those that have it; 'none'\n"
        "removes that rule. --region says where the namespace may be kept.\n",
    .options = {&max_keys_option, &max_bytes_option, &secure_option, &ttl_option, &purpose_option,
                &region_option, &clear_option, &json_option, &unaudited_option}};
