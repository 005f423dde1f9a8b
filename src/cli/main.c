// Runs the request, prints what went wrong, and chooses the exit status.
#include "cli/bench/report.h"
#include "cli/help.h"
#include "cli/info/info.h"
#include "cli/messages.h"
#include "cli/options.h"
#include "cli/progress.h"
#include "cli/stats.h"

#include "backends/gpu/shared.h"
#include "base/bits.h"
#include "base/host.h"
#include "run/run.h"

#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

// Global, since a signal handler must remove the temporary files and the progress bar.
static gc_temporaries temporaries;
static gc_progress progress;

// Many threads may come here, as all do that read a mapping. The first ends the run, and the others wait.
static void die_cleanly(int number) {
    gc_temporaries_remove_all(&temporaries);
    gc_end_progress(&progress);
    if (number == SIGBUS) {
        static const char message[] = "gcompact: the input shrank or failed while it was mapped; run again "
                                      "when nothing is changing it\n";
        (void)!write(STDERR_FILENO, message, sizeof message - 1);
        _exit(EXIT_FAILURE);
    }
    signal(number, SIG_DFL);
    raise(number);
}

// What the caller has chosen to ignore, as nohup does, stays ignored.
static void die_cleanly_on(int number) {
    struct sigaction old, action = {.sa_handler = die_cleanly};
    sigfillset(&action.sa_mask);
    if (sigaction(number, NULL, &old) == 0 && old.sa_handler != SIG_IGN) sigaction(number, &action, NULL);
}

// A hundred system calls, so only for a run that has something to remove.
static void clean_up_on_signals(void) {
    static const int fatal[] = {SIGHUP,  SIGINT,  SIGQUIT, SIGTERM, SIGPIPE, SIGALRM, SIGUSR1,
                                SIGUSR2, SIGXCPU, SIGABRT, SIGPWR,  SIGIO,   SIGPROF, SIGVTALRM};
    for (size_t k = 0; k < GC_LENGTH(fatal); k++)
        die_cleanly_on(fatal[k]);
    for (int number = SIGRTMIN; number <= SIGRTMAX; number++)
        die_cleanly_on(number);
}

// If a standard stream is closed, no file may take its number; reading or writing it must still fail.
static void occupy_closed_streams(void) {
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0) open("/dev/null", fd == STDIN_FILENO ? O_WRONLY : O_RDONLY);
}

// glibc reserves 64 MiB for each thread's own heap, which counts against `ulimit -v`.
static void spare_address_space(void) {
#ifdef M_ARENA_MAX
    if (gc_host_free_address_space() != UINT64_MAX) mallopt(M_ARENA_MAX, 1);
#endif
}

static bool shows_progress(const gc_request *request, bool output_is_streamed) {
    // A bar would flicker among results on the same terminal, and write over numbers being typed.
    const bool is_typed =
        request->action == GC_COMPACT && gc_standard_inputs(&request->config) && isatty(STDIN_FILENO);
    const bool suits = isatty(STDERR_FILENO) && !(output_is_streamed && isatty(STDOUT_FILENO)) && !is_typed;
    return request->progress == GC_PROGRESS_AUTO ? suits : request->progress == GC_PROGRESS_YES;
}

// Returns the status for bad inputs that have been reported already.
static int compact(gc_request *request, gc_error *error) {
    gc_config *config = &request->config;
    gc_start_progress(&progress, request->progress == GC_PROGRESS_YES ? 0 : 1);
    config->temporaries = &temporaries;
    config->on_failure = gc_show_failure;
    config->context = &progress;
    const char *const *paths = config->output_paths;
    const bool has_bar =
        shows_progress(request, !paths[GC_MAIN_OUTPUT] && config->emit != GC_EMIT_COUNT && !config->report);
    if (has_bar || paths[GC_MAIN_OUTPUT] || paths[GC_REJECTS_OUTPUT]) clean_up_on_signals();
    if (has_bar) {
        config->on_progress = gc_show_job_progress;
        gc_start_progress_clock(&progress);
    }
    gc_run_stats stats = {0};
    const bool ok = gc_run(config, &stats, error);
    gc_stop_progress(&progress);
    if (ok && request->stats) gc_print_stats(config, &stats);
    return stats.failures ? EXIT_FAILURE : EXIT_SUCCESS;
}

// Inlined, its results would take pages of stack in every run.
__attribute__((noinline)) static void bench(const gc_request *request, gc_error *error) {
    gc_start_progress(&progress, 0);
    clean_up_on_signals();
    gc_bench results = {.on_step = shows_progress(request, false) ? gc_show_step_progress : NULL,
                        .context = &progress};
    const bool ok = gc_bench_run(&request->config, &request->sizes, &results, error);
    gc_stop_progress(&progress);
    if (ok && request->json) gc_print_bench_json(stdout, &results);
    if (ok && !request->json) gc_print_bench_table(stdout, &results, isatty(STDOUT_FILENO));
}

int main(int argc, char **argv) {
    occupy_closed_streams();
    die_cleanly_on(SIGBUS);
    signal(SIGXFSZ, SIG_IGN); // the write fails instead, and that is reported
    spare_address_space();
    // The driver starts faster with fewer hardware queues.
    setenv("CUDA_DEVICE_MAX_CONNECTIONS", "2", false);
    gc_shared_gpus_reset(&(gc_gpu_options){.yields = true});

    gc_error error = {0};
    int status = EXIT_SUCCESS;
    gc_request request;
    gc_warnings warnings = GC_WARNINGS(gc_show_warning, &progress);
    if (gc_parse_options(argc, argv, &request, &error)) {
        if (!request.quiet) request.config.warnings = &warnings;
        switch (request.action) {
        case GC_COMPACT: status = compact(&request, &error); break;
        case GC_INFO: status = gc_print_info(&request.config, request.json); break;
        case GC_BENCH: bench(&request, &error); break;
        case GC_HELP: gc_print_help(stdout); break;
        case GC_FULL_HELP: gc_print_full_help(stdout); break;
        case GC_VERSION: gc_print_version(stdout); break;
        }
    }
    gc_release_request(&request);
    gc_warnings_release(&warnings);
    if (fflush(stdout) != 0 || ferror(stdout))
        gc_error_set(&error, GC_IO_FAILED, "(standard output): cannot write: %s; write elsewhere",
                     strerror(errno));
    if (error.code != GC_OK) gc_print_error(stderr, &error);
    return status ? status : gc_exit_status(&error);
}
