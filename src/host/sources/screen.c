/* Whether every monitor is off, as the kernel knows it under X11 and Wayland alike. */
#include "host/sources/gauges.h"
#include "host/sources/source.h"

static void *screen_open(const struct sampling *sampling, struct error *why)
{
	struct gauges gauges = {0};
	struct strings connectors = {0};
	paths_matching(sampling->root, "sys/class/drm/card*-*", &connectors);
	for (size_t i = 0; i < connectors.count; i++) {
		if (attribute_is(connectors.items[i], "status", "connected"))
			gauges_add(&gauges, connectors.items[i], "dpms");
	}
	strings_finish(&connectors);
	error_set(why, ERROR_SYSTEM, "the kernel knows of no monitor");
	error_hint(why, "an X server is asked instead; NVIDIA's driver needs nvidia-drm.modeset=1");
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
