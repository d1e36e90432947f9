/* Suite fs: TagFS against ext4 through FUSE, with plain ext4 as the limit. */
#ifndef BENCH_FS_SUITE_H
#define BENCH_FS_SUITE_H

void fs_suite(void);

#endif
