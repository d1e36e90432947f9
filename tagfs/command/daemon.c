#include "command/daemon.h"

#include "cli/command.h"
#include "cli/report.h"

#include <errno.h>
#include <fcntl.h>
#include <fuse_log.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

static int parent_fd = -1;
static int stop_fd = -1;

__attribute__((format(printf, 2, 0))) static void write_log(enum fuse_log_level level,
                                                            const char *format, va_list arguments)
{
    (void)level;
    char text[1024];
    vsnprintf(text, sizeof text, format, arguments);
    size_t length = strlen(text);
    if (length > 0 && text[length - 1] == '\n') {
        text[length - 1] = '\0';
    }
    report("%s", text);
}

void daemon_start_log(void)
{
    fuse_set_log_func(write_log);
}

static _Noreturn void wait_for_child(pid_t child, int fd)
{
    char ready = 0;
    int status = 0;
    if (TEMP_FAILURE_RETRY(read(fd, &ready, 1)) == 1) {
        _exit(EXIT_SUCCESS);
    }
    _exit(waitpid(child, &status, 0) == child && WIFEXITED(status) ? WEXITSTATUS(status)
                                                                   : EXIT_ERROR);
}

bool daemon_fork(void)
{
    int ends[2];
    pid_t child = pipe2(ends, O_CLOEXEC) == 0 ? fork() : -1;
    if (child < 0) {
        return report("cannot start a process: %s", strerror(errno));
    }
    close(ends[child == 0 ? 0 : 1]);
    if (child != 0) {
        wait_for_child(child, ends[0]);
    }
    parent_fd = ends[1];
    return true;
}

/* As a descriptor, so that the handler of SIGBUS reaches the log too. */
static void send_errors_to_syslog(void)
{
    const struct sockaddr_un address = {.sun_family = AF_UNIX, .sun_path = "/dev/log"};
    int log = socket(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK, 0);
    if (log >= 0) {
        if (connect(log, (const struct sockaddr *)&address, sizeof address) == 0) {
            dup2(log, STDERR_FILENO);
        }
        close(log);
    }
}

void daemon_ready(void)
{
    if (parent_fd < 0) {
        return;
    }
    setsid();
    int null = open("/dev/null", O_RDWR);
    for (int fd = STDIN_FILENO; null >= 0 && fd <= STDERR_FILENO; fd++) {
        dup2(null, fd);
    }
    if (null > STDERR_FILENO) {
        close(null);
    }
    send_errors_to_syslog();
    if (chdir("/") != 0 || write(parent_fd, "", 1) != 1) {
        report("cannot leave the caller: %s", strerror(errno));
    }
    close(parent_fd);
}

static void on_stop(int number)
{
    (void)number;
    int saved = errno;
    eventfd_write(stop_fd, 1); /* NOLINT(bugprone-signal-handler): it is one write */
    errno = saved;
}

int daemon_watch_signals(void)
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    struct sigaction action = {.sa_handler = on_stop, .sa_flags = SA_RESTART};
    stop_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (stop_fd < 0) {
        report("cannot watch for signals: %s", strerror(errno));
    }
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) {
        struct sigaction inherited;
        if (sigaction(numbers[i], NULL, &inherited) == 0 && inherited.sa_handler != SIG_IGN) {
            sigaction(numbers[i], &action, NULL);
        }
    }
    signal(SIGPIPE, SIG_IGN);
    return stop_fd;
}
