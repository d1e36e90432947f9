/* `tagkv stats`: of the whole store, or with --ns of one namespace. */
#include "cli/console.h"
#include "cli/maintenance.h"
#include "cli/report.h"
#include "commands.h"
#include "settings.h"
#include "store.h"

tags_status count_contents(tags_store *store, stats_row *rows)
{
    rows[0].name = "keys";
    rows[1].name = "namespaces";
    tags_status status = tagkv_count_keys(store, &rows[0].number);
    return status == TAGS_OK ? tagkv_count_namespaces(store, &rows[1].number) : status;
}

exit_code command_stats(const invocation *call)
{
    if (option_value(call, &ns_option) == NULL && principal_named_by(call) == NULL) {
        return stats_command.run(call);
    }
    tagkv_stats stats;
    tenant opened;
    if (!tenant_open(&opened, call, STORE_READ, NULL) ||
        !tenant_close(&opened, succeeded(tagkv_get_stats(opened.db, &stats)))) {
        return EXIT_ERROR;
    }
    bool json = option_value(call, &json_option) != NULL;
    tagkv_namespace ns = {.keys = stats.keys, .bytes = stats.bytes, .settings = stats.settings};
    figure figures[FIGURE_COUNT];
    settings_describe(&ns, json, figures);
    print("%s", json ? "{" : "");
    for (size_t i = 0; i < FIGURE_COUNT; i++) {
        print(json ? "\"%s\":%s" : "%-15s %s\n", figures[i].name, figures[i].value);
        if (json) {
            print("%s", i + 1 < FIGURE_COUNT ? "," : "}\n");
        }
    }
    return EXIT_OK;
}
