#include "settings.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "cli/report.h"

const command_option max_keys_option = {"max-keys", 0, "N",
                                        "ns: a quota of keys, such as 5000, 2M or none"};
const command_option max_bytes_option = {"max-bytes", 0, "N",
                                         "ns: a quota of bytes, such as 64K, 10GB or none"};
const command_option secure_option = {"secure", 0, "yes|no",
                                      "ns: zero large values once deleted (default yes)"};

bool settings_given(const invocation *call)
{
    return option_value(call, &max_keys_option) != NULL ||
           option_value(call, &max_bytes_option) != NULL ||
           option_value(call, &secure_option) != NULL;
}

/* As in coreutils, K and KiB are 1,024 bytes, and KB is 1,000. Of keys, K is 1,000. */
static bool scale(const char *suffix, bool of_bytes, uint64_t *number)
{
    static const char letters[] = "KMGT";
    if (*suffix == '\0' || (of_bytes && strcasecmp(suffix, "B") == 0)) {
        return true;
    }
    const char *letter = strchr(letters, toupper((unsigned char)*suffix));
    const char *unit = suffix + 1;
    bool binary = of_bytes && (*unit == '\0' || strcasecmp(unit, "iB") == 0);
    if (letter == NULL || (!binary && strcasecmp(unit, of_bytes ? "B" : "") != 0)) {
        return false;
    }
    for (const char *power = letters; power <= letter; power++) {
        if (__builtin_mul_overflow(*number, binary ? 1024U : 1000U, number)) {
            return false;
        }
    }
    return true;
}

bool parse_amount(const char *text, bool of_bytes, uint64_t *amount)
{
    char *suffix = NULL;
    errno = 0;
    *amount = strtoull(text, &suffix, 10);
    return isdigit((unsigned char)*text) && errno == 0 && *amount > 0 &&
           scale(suffix, of_bytes, amount);
}

static bool parse_quota(const invocation *call, const command_option *option, uint64_t *quota)
{
    const char *text = option_value(call, option);
    if (text == NULL) {
        return true;
    }
    if (strcasecmp(text, "none") == 0) {
        *quota = 0;
        return true;
    }
    return parse_amount(text, option == &max_bytes_option, quota) ||
           report("--%s takes 'none', or a whole number above 0 that may end in K, M, G or T, "
                  "not '%s'",
                  option->name, text);
}

bool settings_parse(const invocation *call, tagkv_settings *settings)
{
    const char *secure = option_value(call, &secure_option);
    if (secure != NULL) {
        settings->insecure = strcmp(secure, "no") == 0;
        if (!settings->insecure && strcmp(secure, "yes") != 0) {
            return report("--secure takes 'yes' or 'no', not '%s'", secure);
        }
    }
    return parse_quota(call, &max_keys_option, &settings->max_keys) &&
           parse_quota(call, &max_bytes_option, &settings->max_bytes);
}

static figure word_figure(const char *name, const char *word)
{
    figure made = {.name = name};
    snprintf(made.value, sizeof made.value, "%s", word);
    return made;
}

static figure number_figure(const char *name, uint64_t number, const char *zero)
{
    figure made = word_figure(name, zero);
    if (number != 0) {
        snprintf(made.value, sizeof made.value, "%" PRIu64, number);
    }
    return made;
}

void settings_describe(const tagkv_namespace *ns, bool json, figure figures[FIGURE_COUNT])
{
    static const char *const truths[2][2] = {{"no", "yes"}, {"false", "true"}};
    const char *none = json ? "null" : "none";
    figures[0] = number_figure("keys", ns->keys, "0");
    figures[1] = number_figure("bytes", ns->bytes, "0");
    figures[2] = number_figure("max_keys", ns->settings.max_keys, none);
    figures[3] = number_figure("max_bytes", ns->settings.max_bytes, none);
    figures[4] = word_figure("secure", truths[json][!ns->settings.insecure]);
}
