/* Leaving the process. Every call here works from any thread and needs no set-up. */
#ifndef QUIETUS_EXIT_H
#define QUIETUS_EXIT_H

#include <quietus/base.h>

#ifdef __cplusplus
extern "C" {
#endif

/* On POSIX the first three all end in _exit. The last three fall back to QUIETUS_TERMINATE, with
 * a line on stderr, when another thread could be holding something. */
typedef enum quietus_strategy {
  QUIETUS_TERMINATE = 0, /* TerminateProcess: no destructor runs */
  QUIETUS_EXIT_PROCESS,  /* ExitProcess: DLL destructors run */
  QUIETUS_CRT_EXIT,      /* the C runtime's _exit: DLL destructors run */
  QUIETUS_JOIN           /* join the workers, then exit: atexit and all destructors run */
} quietus_strategy;

/* Stops the known threads, runs the hooks, flushes stdio and ends the process. The first caller
 * does the work; later ones record their code and park. The first failure beats any success, and
 * a process that could not deliver its output exits 1 instead of 0. */
QUIETUS_API QUIETUS_NORETURN void quietus_exit(int code);
QUIETUS_API QUIETUS_NORETURN void quietus_exit_with(quietus_strategy strategy, int code);

/* What a return from main means, with the same promises: the executable's destructors and atexit
 * handlers run under the deadline, and then it leaves by the default strategy. Call it on the main
 * thread. Linking quietus::main calls it for you. */
QUIETUS_API QUIETUS_NORETURN void quietus_return_from_main(int code);

/* A forked child's exit leaves alone what was the parent's: buffered output, hooks and temporary
 * files. This makes them the child's, for a daemon whose parent ends with _exit, and routes
 * interrupts again if the parent did. The status is that call's. */
QUIETUS_API quietus_status quietus_keep_inherited(void);

/* Records a failure for the coming exit, and returns. A code of 0 records nothing. */
QUIETUS_API void quietus_fail(int code);

/* Sends Ctrl+C, a closed console, SIGINT, SIGTERM and SIGHUP through the exit sequence, as a
 * failing QUIETUS_TERMINATE. The parent still sees death by that signal, and a second one ends the
 * process at once. It starts one idle thread, and replaces handlers but not SIG_IGN. */
QUIETUS_API quietus_status quietus_route_interrupts(void);

/* For a library's destructor: true when the process is ending and its other threads are parked or
 * already dead, so that cleanup must not wait for them. False when the library is being unloaded,
 * and in a plain exit's handlers, where they still run. */
QUIETUS_API bool quietus_is_exiting(void);

/* The strategy of quietus_exit: the CMake option QUIETUS_STRATEGY. */
QUIETUS_API quietus_strategy quietus_default_strategy(void);
/* The strategy's spelling in that option, or NULL for a value that is no strategy. */
QUIETUS_API const char *quietus_strategy_name(quietus_strategy strategy);

/* A field of zero means its default. Time spent waiting for a reader of output is not counted. */
typedef struct quietus_options {
  unsigned deadline_ms;    /* 3,000: each hook, the destructors, and tasks at a successful exit */
  unsigned grace_ms;       /* 250: tasks at a failing exit, discardable work, a sleeper's stream */
  unsigned must_finish_ms; /* 60,000: must-finish regions and tasks, and custom streams */
} quietus_options;

/* Replaces all the options. NULL restores the defaults. */
QUIETUS_API void quietus_configure(const quietus_options *options);

/* On Linux, lets the parent's wait return before the kernel has unmapped this process's memory. A
 * helper process, quietus-reaper, holds the memory for that moment, and nothing else: pipes are
 * closed, file locks are gone and outputs can be executed. Where that cannot be ensured, or there
 * is little memory, the exit is the plain one. Off by default; no effect on Windows or on a
 * QUIETUS_JOIN that completes. */
QUIETUS_API void quietus_set_early_release(bool enabled);

#define QUIETUS_MAX_HOOKS 64

/* Returns 0 once its output is delivered; any other value becomes the exit's failure code. A hook
 * takes no application lock, since a parked thread may hold it, and may run on any thread. */
typedef int (*quietus_hook)(void *context);

/* Hooks run once each, newest first, before stdio is flushed. The name is copied. */
QUIETUS_API quietus_status quietus_add_hook(const char *name, quietus_hook hook, void *context);
/* Removes the newest hook with this function and context, unless it has begun to run. */
QUIETUS_API quietus_status quietus_remove_hook(quietus_hook hook, void *context);

/* From a hook or a destructor that the exit runs: true stops its deadline's clock while it hands
 * output to something slow, and false starts it again. A plain blocking write needs neither call.
 */
QUIETUS_API void quietus_hook_delivering(bool delivering);

/* For quietus.hpp alone. A buffer's hook also runs in a forked child, and its handler is called
 * at the fork, to mark the parent's bytes, and at the child's exit, to drop them. */
// NOLINTBEGIN(bugprone-reserved-identifier)
typedef void (*quietus__fork_handler)(void *context, bool is_exiting);
QUIETUS_API quietus_status quietus__add_buffer_hook(const char *name, quietus_hook hook,
                                                    void *context, quietus__fork_handler on_fork);
QUIETUS_API bool quietus__may_others_run(void);
/* Until `have_left` says so, or no other thread can still be inside the buffer. */
QUIETUS_API void quietus__await_writers(int descriptor, bool (*have_left)(void *buffer),
                                        void *buffer);
QUIETUS_API void quietus__sleep_briefly(void);
QUIETUS_API void quietus__report_lost_buffer(const char *name, const char *why);
// NOLINTEND(bugprone-reserved-identifier)

#ifdef __cplusplus
}
#endif

#endif
