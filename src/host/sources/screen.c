/* Whether every monitor is off, as the kernel knows it under X11 and Wayland alike. */
#include "base/file.h"
#include "base/memory.h"
#include "host/sources/gauges.h"
#include "host/sources/source.h"

/* nvidia-drm reports its monitors as off once it has handed them over to NVIDIA's X driver. */
static bool is_of_nvidia_drm(const char *connector)
{
	AUTO_FREE char *link = path_join(connector, "device/device/driver");
	AUTO_FREE char *driver = path_read_link(link);
	return driver && string_equal(path_name(driver), "nvidia");
}

static void *screen_open(const struct sampling *sampling, struct error *why)
{
	struct gauges gauges = {0};
	struct strings connectors = {0};
	bool has_unknown = false;
	paths_matching(sampling->root, "sys/class/drm/card*-*", &connectors);
	for (size_t i = 0; i < connectors.count; i++) {
		if (!attribute_is(connectors.items[i], "status", "connected"))
			continue;
		has_unknown = has_unknown || is_of_nvidia_drm(connectors.items[i]);
		gauges_add(&gauges, connectors.items[i], "dpms");
	}
	strings_finish(&connectors);
	if (has_unknown)
		gauges_finish(&gauges);
	error_set(why, ERROR_SYSTEM,
	          has_unknown ? "NVIDIA's driver does not tell whether a monitor is on"
	                      : "the kernel knows of no monitor");
	error_hint(why, "an X server is asked instead");
	return gauges_keep(gauges);
}

static void screen_read(void *self, struct sampling *sampling, struct sample *into)
{
	const struct gauges *gauges = self;
	bool any_on = false;
	if (!sampling->is_thorough)
		return;
	for (size_t i = 0; i < gauges->count; i++) {
		char state[16];
		gauge_text(&gauges->items[i], state, sizeof(state));
		any_on = any_on || !*state || string_starts_with(state, "On");
	}
	into->values[FIELD_DISPLAY_OFF] = !any_on;
}

const struct sample_source screen_source = {.name = "screen",
                                            .provides = "monitors on or off",
                                            .open = screen_open,
                                            .read = screen_read,
                                            .close = gauges_destroy};
