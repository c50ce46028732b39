#include "process/compositor.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/interrupt.h"
#include "base/memory.h"
#include "base/units.h"
#include "base/words.h"
#include "host/machine.h"
#include "process/executable.h"

#define START_TIMEOUT_NS (30 * SECOND_NS)
#define LOOK_PERIOD_NS (5 * MILLISECOND_NS)
#define SOCKET_NAME "wl"

/* With a shorter repaint window, the headless output misses every other refresh. Nothing but the program
 * draws. */
static const char configuration[] = "[core]\n"
				    "repaint-window=16\n"
				    "idle-time=0\n"
				    "[shell]\n"
				    "panel-position=none\n"
				    "background-color=0xff000000\n"
				    "startup-animation=none\n"
				    "close-animation=none\n"
				    "[input-method]\n"
				    "path=\n";

static bool write_configuration(const char *path, struct error *error)
{
	AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
	if (fd < 0 || !descriptor_write_all(fd, configuration, strlen(configuration)))
		return error_set(error, ERROR_SYSTEM, "cannot write %s: %s", path, strerror(errno));
	return true;
}

static bool spawn(struct compositor *compositor, struct screen screen, const char *configuration_path,
                  int log_fd, struct error *error)
{
	struct strings arguments = {0};
	struct strings environment = {0};
	strings_add(&arguments, "weston");
	strings_add(&arguments, "--backend=headless-backend.so");
	strings_add(&arguments, "--socket=" SOCKET_NAME);
	strings_add_owned(&arguments, string_format("--config=%s", configuration_path));
	strings_add_owned(&arguments, string_format("--width=%u", screen.width));
	strings_add_owned(&arguments, string_format("--height=%u", screen.height));
	/* Clients get a GPU's buffers only from the GL renderer. Without a GPU, composing would only take a
	 * core. */
	if (machine_has_render_node())
		strings_add(&arguments, "--use-gl");
	environment_inherit(&environment);
	environment_set(&environment, "XDG_RUNTIME_DIR", compositor->folder.path);
	environment_set(&environment, "WAYLAND_DISPLAY", NULL);
	environment_set(&environment, "DISPLAY", NULL);
	AUTO_FREE char *executable = executable_find("weston", &environment, NULL, error);
	struct process_spec spec = {.executable = executable,
	                            .arguments = &arguments,
	                            .environment = &environment,
	                            .output_fd = log_fd};
	bool has_started = executable && process_start(&compositor->process, &spec, error);
	strings_finish(&arguments);
	strings_finish(&environment);
	return has_started;
}

bool compositor_start(struct compositor *compositor, struct screen screen, int log_fd, struct error *error)
{
	*compositor = (struct compositor){0};
	if (!scratch_init_short(&compositor->folder, "framelab-", error))
		return false;
	compositor->socket_path = path_join(compositor->folder.path, SOCKET_NAME);
	AUTO_FREE char *configuration_path = path_join(compositor->folder.path, "weston.ini");
	if (!write_configuration(configuration_path, error))
		return false;
	if (!spawn(compositor, screen, configuration_path, log_fd, error))
		return false;
	int64_t deadline_ns = monotonic_ns() + START_TIMEOUT_NS;
	while (!interrupt_count() && monotonic_ns() < deadline_ns) {
		if (process_wait(&compositor->process, monotonic_ns() + LOOK_PERIOD_NS, 0))
			break;
		if (file_exists(compositor->socket_path))
			return true;
	}
	return error_set(error, ERROR_WORKLOAD, "Weston did not start");
}

void compositor_finish(struct compositor *compositor)
{
	process_finish(&compositor->process);
	scratch_finish(&compositor->folder);
	free(compositor->socket_path);
	*compositor = (struct compositor){0};
}
