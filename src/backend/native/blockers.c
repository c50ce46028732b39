#include "backend/native/blockers.h"

#include <stdio.h>
#include <string.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/redact.h"
#include "process/executable.h"
#include "process/installation.h"
#include "wire/wire.h"

#define HOOKS "libframelab-hooks.so"

static enum blocker blocker_of(const char *executable)
{
	struct executable_facts facts = executable_inspect(executable);
	if (facts.is_static)
		return BLOCKER_STATIC;
	if (facts.is_privileged)
		return BLOCKER_SETUID;
	if (facts.is_32_bit && !installation_injects_32_bit())
		return BLOCKER_32_BIT;
	return BLOCKER_NONE;
}

static void note(struct run_evidence *evidence, enum blocker blocker, const char *executable)
{
	if (blocker == BLOCKER_NONE || evidence->blocker != BLOCKER_NONE)
		return;
	evidence->blocker = blocker;
	evidence->barred_executable = redact_text(executable);
	evidence->library_folder = redact_text(installation_folder());
}

void blockers_inspect_executable(struct run_evidence *evidence, const char *executable)
{
	if (executable && evidence->blocker == BLOCKER_NONE)
		note(evidence, blocker_of(executable), executable);
}

/* Whether the file, whose records end in `separator`, has one with any of the texts. */
static bool process_file_has(pid_t pid, const char *name, char separator, const char *const *texts)
{
	AUTO_FREE char *path = string_format("/proc/%d/%s", pid, name);
	AUTO_FREE char *record = NULL;
	size_t capacity = 0;
	bool is_found = false;
	FILE *file = fopen(path, "re");
	if (!file)
		return false;
	while (!is_found && getdelim(&record, &capacity, separator, file) > 0) {
		for (const char *const *text = texts; *text; text++)
			is_found = is_found || strstr(record, *text);
	}
	fclose(file);
	return is_found;
}

/* The driver is looked for first and last, as it is loaded after framelab's library, and all goes at the
 * exit. */
static enum blocker blocker_of_sandbox(pid_t pid)
{
	static const char *const drivers[] = {"/libGLX_", "/libEGL_", "/libvulkan_", NULL};
	enum blocker blocker = BLOCKER_ENVIRONMENT;
	if (!process_file_has(pid, "maps", '\n', drivers))
		return BLOCKER_NONE;
	if (process_file_has(pid, "maps", '\n', (const char *[]){WIRE_FILE_NAME, NULL}))
		return BLOCKER_NONE;
	if (process_file_has(pid, "maps", '\n', (const char *[]){HOOKS, NULL}))
		blocker = BLOCKER_CHANNEL;
	else if (process_file_has(pid, "environ", '\0', (const char *[]){HOOKS, NULL}))
		blocker = BLOCKER_FILES;
	return process_file_has(pid, "maps", '\n', drivers) ? blocker : BLOCKER_NONE;
}

void blockers_inspect_process(struct run_evidence *evidence, pid_t pid)
{
	AUTO_FREE char *link = string_format("/proc/%d/exe", pid);
	AUTO_FREE char *executable = path_read_link(link);
	blockers_inspect_executable(evidence, executable);
	if (executable && evidence->blocker == BLOCKER_NONE)
		note(evidence, blocker_of_sandbox(pid), executable);
}

void blockers_inspect_output(struct run_evidence *evidence, const char *output)
{
	const char *complaint = strstr(output, HOOKS "' from LD_PRELOAD cannot be preloaded");
	if (!installation_injects_32_bit() && strstr(output, "wrong ELF class"))
		note(evidence, BLOCKER_32_BIT, "one of the processes");
	if (complaint && strstr(complaint, "cannot open shared object file"))
		note(evidence, BLOCKER_FILES, "one of the processes");
}
