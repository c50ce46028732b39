/* Reads whether the machine runs on mains or on battery. */
#include "base/file.h"
#include "host/sources/gauges.h"
#include "host/sources/source.h"

static void *battery_open(const struct sampling *sampling, struct error *why)
{
	struct gauges gauges = {0};
	struct strings supplies = {0};
	paths_matching(sampling->root, "sys/class/power_supply/*", &supplies);
	for (size_t i = 0; i < supplies.count; i++) {
		/* A mouse or a game pad has a battery too. */
		if (!attribute_is(supplies.items[i], "scope", "Device"))
			gauges_add(&gauges, supplies.items[i],
			           attribute_is(supplies.items[i], "type", "Battery") ? "status" : "online");
	}
	strings_finish(&supplies);
	error_set(why, ERROR_SYSTEM, "no battery or power supply is listed");
	error_hint(why, "nothing to do on a desktop, a server or a virtual machine");
	return gauges_keep(gauges);
}

static void battery_read(void *self, struct sampling *sampling, struct sample *into)
{
	const struct gauges *gauges = self;
	bool discharges = false;
	bool has_mains = false;
	if (!sampling->is_thorough)
		return;
	for (size_t i = 0; i < gauges->count; i++) {
		char text[32];
		gauge_text(&gauges->items[i], text, sizeof(text));
		discharges = discharges || string_starts_with(text, "Discharging");
		has_mains = has_mains || text[0] == '1' || text[0] == '2';
	}
	into->values[FIELD_HOST_ON_BATTERY] = discharges && !has_mains;
}

const struct sample_source battery_source = {.name = "battery",
                                             .provides = "mains or battery",
                                             .open = battery_open,
                                             .read = battery_read,
                                             .close = gauges_destroy};
