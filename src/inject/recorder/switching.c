#include "inject/recorder/switching.h"

#include <string.h>

static uint32_t count_knobs(const struct wire_switching *switching)
{
	return switching->knob_count < WIRE_MAX_KNOBS ? switching->knob_count : WIRE_MAX_KNOBS;
}

static void take_setting(struct wire *wire, uint32_t index)
{
	const struct wire_setting *setting = &wire->switching.settings[index % WIRE_MAX_SETTINGS];
	wire->header.probing.experiments = (uint32_t)setting->experiments;
	wire->header.probing.delay_ns = setting->delay_ns;
	wire->switching.setting = index;
}

void switching_step(struct wire *wire, uint32_t stream, uint64_t presents)
{
	struct wire_switching *switching = &wire->switching;
	if (switching->stream != stream || presents < switching->earliest)
		return;
	if (!switching->first) {
		switching->first = presents;
		switching->knobs_read_in_block = 0;
		take_setting(wire, switching->blocks[0].setting);
		return;
	}
	uint32_t block = switching->block;
	if (block + 1 >= switching->block_count || block + 1 >= WIRE_MAX_BLOCKS)
		return;
	if (presents - switching->first < switching->blocks[block].end)
		return;
	if (atomic_exchange(&switching->knobs_read_in_block, 0) != (1U << count_knobs(switching)) - 1)
		switching->unread_blocks++;
	switching->block = block + 1;
	take_setting(wire, switching->blocks[block + 1].setting);
}

double switching_knob(struct wire *wire, const char *name, double fallback)
{
	struct wire_switching *switching = &wire->switching;
	for (uint32_t i = 0; name && i < count_knobs(switching); i++) {
		if (strncmp(name, switching->knob_names[i], WIRE_KNOB_NAME_BYTES) != 0)
			continue;
		/* Threads that only read do not fight over the cache line. */
		if (!(switching->knobs_read_in_block & 1U << i)) {
			switching->knobs_read_in_block |= 1U << i;
			switching->knobs_read |= 1U << i;
		}
		return switching->settings[switching->setting % WIRE_MAX_SETTINGS].knobs[i];
	}
	return fallback;
}
