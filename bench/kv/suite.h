/* Suite kv: tagkv against other key-value stores, on 16-byte keys and 100-byte values. */
#ifndef BENCH_KV_SUITE_H
#define BENCH_KV_SUITE_H

void kv_suite(void);

#endif
