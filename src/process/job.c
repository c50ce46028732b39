#include "process/job.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/interrupt.h"
#include "base/memory.h"
#include "base/redact.h"
#include "base/units.h"
#include "base/words.h"
#include "base/writing.h"
#include "process/executable.h"
#include "process/process.h"

enum {
	SEARCHED_BYTES = 1 << 20
};

/* Reads from `start` to the end of the file. If that is more than `max` bytes, only the last are read. */
static char *read_from(int fd, off_t start, size_t max)
{
	off_t end = MAX(lseek(fd, 0, SEEK_END), start);
	size_t length = MIN((size_t)(end - start), max);
	char *text = memory_zeroed(length + 1, 1);
	if (pread(fd, text, length, end - (off_t)length) < 0)
		*text = '\0';
	return text;
}

/* Returns the first line that speaks of an error, or else the last. */
static const char *cause_in(char *output)
{
	const char *cause = "";
	for (char *line; (line = strsep(&output, "\n"));) {
		line = string_trim(line);
		if (*line)
			cause = line;
		if (strcasestr(line, "error:") || strstr(line, "fatal:"))
			break;
	}
	return cause;
}

static bool check_exit(const struct job *job, const struct process *process, int error_fd, off_t start,
                       struct error *error)
{
	AUTO_FREE char *output = read_from(error_fd, start, SEARCHED_BYTES);
	AUTO_FREE char *cause = redact_quote(cause_in(output));
	if (!process->exited && !interrupt_count())
		return error_set(error, ERROR_WORKLOAD, "%s did not end in time", path_name(job->words[0]));
	if (!process->exited)
		return error_set(error, ERROR_INTERRUPTED, "interrupted");
	if (process->status == 0)
		return true;
	bool was_killed = WIFSIGNALED(process->status);
	return error_set(error, ERROR_WORKLOAD, "%s %s %d%s%.400s", path_name(job->words[0]),
	                 was_killed ? "was killed by signal" : "exited with status",
	                 was_killed ? WTERMSIG(process->status) : WEXITSTATUS(process->status),
	                 *cause ? ": " : "", cause);
}

static void list_words(const struct job *job, struct strings *words)
{
	for (const char *const *word = job->words; *word; word++)
		strings_add(words, *word);
}

static bool run(const struct job *job, int output_fd, int error_fd, struct error *error)
{
	struct strings arguments = {0};
	struct strings environment = {0};
	struct process process = {0};
	off_t start = lseek(error_fd, 0, SEEK_END);
	list_words(job, &arguments);
	environment_inherit(&environment);
	environment_leave_repository(&environment);
	if (job->directory)
		environment_set(&environment, "PWD", job->directory);
	for (size_t i = 0; job->assignments && i < job->assignments->count; i++)
		environment_assign(&environment, job->assignments->items[i]);
	AUTO_FREE char *executable = executable_find(job->words[0], &environment, job->directory, error);
	struct process_spec spec = {.executable = executable,
	                            .arguments = &arguments,
	                            .environment = &environment,
	                            .output_fd = output_fd,
	                            .error_fd = error_fd,
	                            .directory = job->directory,
	                            .masks_output = output_fd == error_fd};
	bool has_succeeded = false;
	if (executable && process_start(&process, &spec, error)) {
		process_wait(&process, job->timeout_ns ? monotonic_ns() + job->timeout_ns : INT64_MAX,
		             job->is_cleaning_up);
		has_succeeded = check_exit(job, &process, error_fd, start, error);
	}
	process_finish(&process);
	strings_finish(&arguments);
	strings_finish(&environment);
	return has_succeeded;
}

bool job_run(const struct job *job, const char *log_path, struct error *error)
{
	struct strings words = {0};
	list_words(job, &words);
	AUTO_FREE char *line = words_join(&words);
	AUTO_FREE char *redacted = redact_text(line);
	AUTO_FREE char *heading = string_format("$ %s\n", redacted);
	AUTO_FREE char *folder = path_parent(log_path);
	strings_finish(&words);
	if (!folder_make_with_parents(folder, error))
		return false;
	AUTO_CLOSE int log = file_create(log_path, O_RDWR | O_APPEND, error);
	if (log < 0)
		return false;
	if (!descriptor_write_all(log, heading, strlen(heading)))
		return error_set(error, ERROR_SYSTEM, "cannot write %s: %s", log_path, strerror(errno));
	if (run(job, log, log, error))
		return true;
	if (error->kind == ERROR_WORKLOAD)
		error_hint(error, "see %s", log_path);
	return false;
}

char *job_capture(const struct job *job, struct error *error)
{
	AUTO_CLOSE int output = memfd_create("framelab-output", MFD_CLOEXEC);
	AUTO_CLOSE int errors = memfd_create("framelab-errors", MFD_CLOEXEC);
	if (output < 0 || errors < 0) {
		error_set(error, ERROR_SYSTEM, "cannot run %s: %s", job->words[0], strerror(errno));
		return NULL;
	}
	if (!run(job, output, errors, error))
		return NULL;
	char *text = read_from(output, 0, SIZE_MAX);
	if (string_ends_with(text, "\n"))
		text[strlen(text) - 1] = '\0';
	return text;
}
