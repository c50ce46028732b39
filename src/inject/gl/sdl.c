#include "inject/gl/sdl.h"

#include <limits.h>
#include <string.h>

#include "inject/libc.h"
#include "inject/recorder/recorder.h"

/* SDL 2 returns the interval, and SDL 3 stores it. */
static int ask(int (*get_interval)(int *into))
{
	int stored = INT_MIN;
	int returned = get_interval(&stored);
	return stored == INT_MIN ? returned : stored;
}

static int interval_of(void *library, const void *context)
{
	void *(*current_context)(void) = libc_dlsym(library, "SDL_GL_GetCurrentContext");
	int (*get_interval)(int *into) = libc_dlsym(library, "SDL_GL_GetSwapInterval");
	int (*set_interval)(int interval) = libc_dlsym(library, "SDL_GL_SetSwapInterval");
	if (!current_context || !get_interval || !set_interval || current_context() != context)
		return 0;
	if (recorder_disables_vsync() && ask(get_interval) != 0)
		set_interval(0);
	return ask(get_interval);
}

static int find_sdl(struct dl_phdr_info *library, size_t size, void *path)
{
	if (!strstr(library->dlpi_name, "/libSDL2-2.0.so") && !strstr(library->dlpi_name, "/libSDL3.so"))
		return 0;
	*(const char **)path = library->dlpi_name;
	return 1;
}

int sdl_swap_interval(const void *context)
{
	const char *path = NULL;
	dl_iterate_phdr(find_sdl, &path);
	void *library = path && context ? dlopen(path, RTLD_LAZY | RTLD_NOLOAD) : NULL;
	if (!library)
		return 0;
	int interval = interval_of(library, context);
	dlclose(library);
	return interval;
}
