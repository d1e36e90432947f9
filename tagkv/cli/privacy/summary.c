#include "summary.h"

#include <search.h>
#include <stdlib.h>
#include <unistr.h>

const char *const summary_columns[] = {"principal", "namespace", "subject", "action", "outcome",
                                       "purpose",   "count",     "first",   "last",   NULL};

typedef struct summary_row {
    tagkv_event like; /* its time is that of the first, and its texts lie in `texts` */
    uint64_t count;
    uint64_t last_ms;
    char texts[];
} summary_row;

static int compare_texts(const char *one, const char *other)
{
    return strcmp(one != NULL ? one : "", other != NULL ? other : "");
}

static int compare_events(const void *left, const void *right)
{
    const tagkv_event *one = left;
    const tagkv_event *other = right;
    int order = compare_texts(one->principal, other->principal);
    order =
        order != 0 ? order : u8_cmp2(one->ns.data, one->ns.size, other->ns.data, other->ns.size);
    order = order != 0 ? order : compare_texts(one->subject, other->subject);
    order = order != 0 ? order : one->erased - other->erased;
    order = order != 0 ? order : (int)one->action - (int)other->action;
    order = order != 0 ? order : (int)one->outcome - (int)other->outcome;
    return order != 0 ? order : compare_texts(one->purpose, other->purpose);
}

static size_t size_of(const char *text)
{
    return text != NULL ? strlen(text) + 1 : 0;
}

static const void *keep(char **room, const void *bytes, size_t size)
{
    if (bytes == NULL) {
        return NULL;
    }
    *room += size;
    return memcpy(*room - size, bytes, size);
}

static summary_row *make_row(const tagkv_event *event)
{
    summary_row *row = calloc(1, sizeof *row + size_of(event->principal) + size_of(event->subject) +
                                     size_of(event->purpose) + event->ns.size);
    if (row == NULL) {
        return NULL;
    }
    char *room = row->texts;
    row->like = (tagkv_event){.time_ms = event->time_ms,
                              .action = event->action,
                              .outcome = event->outcome,
                              .erased = event->erased};
    row->like.principal = keep(&room, event->principal, size_of(event->principal));
    row->like.subject = keep(&room, event->subject, size_of(event->subject));
    row->like.purpose = keep(&room, event->purpose, size_of(event->purpose));
    row->like.ns = (tags_bytes){keep(&room, event->ns.data, event->ns.size), event->ns.size};
    return row;
}

tags_status summary_add(summary *sums, const tagkv_event *event)
{
    summary_row **found = tfind(event, &sums->rows, compare_events);
    summary_row *row = found != NULL ? *found : make_row(event);
    if (found == NULL && (row == NULL || tsearch(row, &sums->rows, compare_events) == NULL)) {
        free(row);
        return TAGS_NO_MEMORY;
    }
    row->count++;
    row->like.time_ms = event->time_ms < row->like.time_ms ? event->time_ms : row->like.time_ms;
    row->last_ms = event->time_ms > row->last_ms ? event->time_ms : row->last_ms;
    return TAGS_OK;
}

void print_subject_of(printer *to, const tagkv_event *event)
{
    bool is_json = printer_is_json(to);
    printer_text(to, "subject", event->erased && !is_json ? "(erased)" : event->subject);
    if (is_json) {
        printer_truth(to, "erased", event->erased);
    }
}

static void print_row(const void *node, VISIT visit, void *context)
{
    const summary_row *row = *(const summary_row *const *)node;
    printer *to = context;
    if (visit != postorder && visit != leaf) {
        return;
    }
    printer_text(to, "principal", row->like.principal);
    printer_bytes(to, "namespace", row->like.ns);
    print_subject_of(to, &row->like);
    printer_text(to, "action", tagkv_action_name(row->like.action));
    printer_text(to, "outcome", tagkv_outcome_name(row->like.outcome));
    printer_text(to, "purpose", row->like.purpose);
    printer_number(to, "count", row->count);
    printer_time(to, "first", row->like.time_ms);
    printer_time(to, "last", row->last_ms);
    printer_end_row(to);
}

void summary_print(const summary *sums, printer *to)
{
    twalk_r(sums->rows, print_row, to);
}

void summary_free(summary *sums)
{
    tdestroy(sums->rows, free);
}
