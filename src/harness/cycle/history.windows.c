#include "cycle/history.windows.h"

#include "capture/capture.h"
#include "cycle/spawn.windows.h"

enum { END_OF_MESSAGES = 0 };

typedef struct member {
  uint32_t pid;
  HANDLE process;
} member;

static HANDLE port, listener;
static member *members;

/* A thread of its own, since a process keeps its name only while someone has it open. Under Wine
 * it has none yet when the job tells of it. */
static DWORD WINAPI listen_to_job(void *unused) {
  (void)unused;
  DWORD message;
  ULONG_PTR key;
  OVERLAPPED *detail;
  while (GetQueuedCompletionStatus(port, &message, &key, &detail, INFINITE) &&
         message != END_OF_MESSAGES) {
    uint32_t pid = (uint32_t)(uintptr_t)detail;
    if (message == JOB_OBJECT_MSG_NEW_PROCESS)
      APPEND(members, (member){pid, OpenProcess(PROCESS_QUERY_LIMITED_INFORMATION, FALSE, pid)});
  }
  return 0;
}

void follow_job(HANDLE job) {
  port = CreateIoCompletionPort(INVALID_HANDLE_VALUE, NULL, 0, 1);
  JOBOBJECT_ASSOCIATE_COMPLETION_PORT association = {job, port};
  if (!port ||
      !SetInformationJobObject(job, JobObjectAssociateCompletionPortInformation, &association,
                               sizeof association) ||
      (listener = CreateThread(NULL, 0, listen_to_job, NULL, 0, NULL)) == NULL)
    fatal("%s", system_failure("cannot follow the job's processes").reason);
}

started_program *take_job_history(void) {
  if (!listener)
    return NULL;
  PostQueuedCompletionStatus(port, END_OF_MESSAGES, 0, NULL);
  WaitForSingleObject(listener, INFINITE);
  CloseHandle(listener);
  CloseHandle(port);
  listener = NULL;
  started_program *history = NULL;
  FOR_EACH (const member, which, members) {
    char *name = which->process ? process_name(which->pid) : copy_text("");
    if (!*name)
      replace_text(&name, copy_text("a short-lived process"));
    APPEND(history, (started_program){.pid = which->pid, .name = name});
    if (which->process)
      CloseHandle(which->process);
  }
  arrfree(members);
  return history;
}
