#include "fs/process.h"

#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "harness/fail.h"

void process_prefer_own_programs(void)
{
    char self[PATH_MAX] = "";
    must(readlink("/proc/self/exe", self, sizeof self - 1), "read", "/proc/self/exe");
    const char *inherited = getenv("PATH");
    char *path;
    must(asprintf(&path, "%s:%s:/usr/sbin", dirname(self), inherited ? inherited : "/usr/bin"),
         "extend", "PATH");
    must(setenv("PATH", path, 1), "extend", "PATH");
    free(path);
}

bool process_installed(const char *program)
{
    return shell_number("command -v \"$1\" | wc -l", program) > 0;
}

pid_t process_start(const char *const arguments[], int output)
{
    pid_t child = must(fork(), "start", arguments[0]);
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        if (output < 0) {
            output = must(open("/dev/null", O_WRONLY | O_CLOEXEC), "open", "/dev/null");
        }
        must(dup2(output, STDOUT_FILENO), "redirect", arguments[0]);
        must(execvp(arguments[0], (char *const *)arguments), "run", arguments[0]);
    }
    return child;
}

void process_wait(pid_t process, const char *name)
{
    int status;
    must(waitpid(process, &status, 0), "wait for", name);
    if (status != 0) {
        fail("this failed: %s", name);
    }
}

void shell(const char *script, const char *argument, int output)
{
    /* In a PID namespace of its own, all that the script started dies with it. */
    const char *arguments[] = {"unshare", "--pid", "--kill-child", "sh", "-ec",
                               script,    "sh",    argument,       NULL};
    process_wait(process_start(arguments, output), script);
}

uint64_t shell_number(const char *script, const char *argument)
{
    int output = must(memfd_create("output", MFD_CLOEXEC), "hold the output of", script);
    shell(script, argument, output);
    char text[32] = "";
    must(pread(output, text, sizeof text - 1, 0), "read the output of", script);
    close(output);
    char *end;
    uint64_t number = strtoull(text, &end, 10);
    if (end == text) {
        fail("this printed no number: %s", script);
    }
    return number;
}
