#include "formats/trace/numbered.h"

#include <ctype.h>
#include <string.h>

#include "base/memory.h"

static const char *const stems[] = {"Choreographer#doFrame", "Choreographer#doFrame - resynced to",
                                    "DrawFrames", "onMessageInvalidate", "onMessageRefresh"};

/* NULL if it has no id. -1 is the id of a frame without one. */
static const char *stem_of(const char *name)
{
	for (size_t i = 0; i < ARRAY_LENGTH(stems); i++) {
		const char *rest = string_starts_with(name, stems[i]) ? name + strlen(stems[i]) : "";
		if (rest[0] == ' ' && isdigit((unsigned char)rest[1 + (rest[1] == '-')]))
			return stems[i];
	}
	return NULL;
}

void trace_drop_frame_ids(struct trace *trace)
{
	struct map renamed = {0};
	for (uint32_t name = 1; name < names_count(&trace->names); name++) {
		const char *stem = stem_of(trace_name(trace, name));
		if (stem)
			*map_slot(&renamed, name) = names_add_string(&trace->names, stem);
	}
	for (size_t t = 0; renamed.count > 0 && t < trace->track_count; t++) {
		struct track *track = &trace->tracks[t];
		for (size_t i = 0; track->names && i < track->count; i++) {
			uint32_t name = map_get(&renamed, track->names[i]);
			if (name != MAP_ABSENT)
				track->names[i] = name;
		}
	}
	map_finish(&renamed);
}
