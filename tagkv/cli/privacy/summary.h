/* Sums up audit events: who did what to whose data, for which purpose, how often and when. */
#ifndef TAGKV_CLI_PRIVACY_SUMMARY_H
#define TAGKV_CLI_PRIVACY_SUMMARY_H

#include "printer.h"

/* Zeroed, it is empty. It takes memory for each row, and none for each event. */
typedef struct summary {
    void *rows; /* a tree, for tsearch */
} summary;

extern const char *const summary_columns[];

tags_status summary_add(summary *sums, const tagkv_event *event);

/* Sorted by principal, namespace and subject. */
void summary_print(const summary *sums, printer *to);

void summary_free(summary *sums);

/* An event's subject. In JSON `erased` is a field too; elsewhere it stands in for the name. */
void print_subject_of(printer *to, const tagkv_event *event);

#endif
