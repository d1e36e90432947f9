#include "command/mount.h"

int main(int count, char **words)
{
    return mount_command(count, words) ? 0 : 2;
}
