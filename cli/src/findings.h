/* What check and salvage find, printed on standard output as it comes. */
#ifndef TAGS_CLI_FINDINGS_H
#define TAGS_CLI_FINDINGS_H

/* A tags_reporter whose context is a uint64_t that counts the findings. */
void print_finding(void *count, const char *finding);

#endif
