/* Each tool's names for its columns, as cell_key() spells them. Of a list, the first that is there counts. */
#include <ctype.h>
#include <string.h>

#include "base/memory.h"
#include "formats/logs/layout.h"

#define MEBI 1048576.0

struct gauge_name {
	const char *keys;
	enum sample_field field;
	double scale;
};

static const struct gauge_name gauge_names[] = {
	{"gpuload gpuusage gpu1usage gpu0util gpuutilization utilizationgpu", FIELD_GPU_UTILIZATION, 0.01},
	{"gputemp gputemperature gpu1temperature gpu0tempc temperaturegpu", FIELD_GPU_TEMPERATURE_C, 1},
	{"gpupower powerdraww powerdrawaveragew powerdrawinstantw nvpwrwapi amdpwrwapi", FIELD_GPU_POWER_W,
         1},
	{"gpucoreclock coreclock gpu1coreclock gpu0clkmhz gpufrequency clockscurrentgraphicsmhz",
         FIELD_GPU_CLOCK_HZ, 1e6},
	{"gpumemclock memoryclock gpu1memoryclock gpu0memclkmhz clockscurrentmemorymhz",
         FIELD_GPU_MEMORY_CLOCK_HZ, 1e6},
	{"gpuvramused", FIELD_GPU_MEMORY_BYTES, 1024 * MEBI},
	{"memoryusage gpu1memoryusage memoryusedmib", FIELD_GPU_MEMORY_BYTES, MEBI},
	{"cpuload cpuusage cpuutil cpuutilization", FIELD_HOST_LOAD, 0.01},
	{"cputemp cputemperature cpupackagetempc", FIELD_HOST_TEMPERATURE_C, 1},
	{"cpumhz cpuclock cpuclkmhz", FIELD_HOST_CLOCK_HZ, 1e6},
	{"clockseventreasonshwslowdown clocksthrottlereasonshwslowdown", FIELD_GPU_THROTTLED},
	{"clockseventreasonsswthermalslowdown clocksthrottlereasonsswthermalslowdown", FIELD_GPU_THROTTLED},
};

static const char *const role_keys[][ROLE_COUNT] = {
	[TOOL_TABLE] = {[ROLE_RATE] = "fps framerate framespersecond",
                        [ROLE_COUNTER] = "frame framenumber frameindex frameno framenum frameid",
                        [ROLE_CHAIN] = "stream"},
	[TOOL_MANGOHUD] = {[ROLE_INTERVAL] = "frametime", [ROLE_RATE] = "fps", [ROLE_TIME] = "elapsed"},
	[TOOL_PRESENTMON] =
		{
			[ROLE_INTERVAL] = "msbetweenpresents frametime cpubusy",
			[ROLE_TIME] = ("timeinseconds timeinms timeinqpc timeindatetime cpustarttime "
                                       "cpustarttimeinms "
                                       "cpustarttimeinseconds cpustartqpc cpustartqpctime "
                                       "cpustartqpctimeinms cpustartdatetime"),
			[ROLE_PRESENT] = "msinpresentapi",
			[ROLE_DISPLAY] = "msbetweendisplaychange displayedtime",
			[ROLE_GPU] = "msgpubusy gpubusy msgpuactive",
			[ROLE_DROPPED] = "dropped",
			[ROLE_SHOWN] = "msuntildisplayed displayedtime displaylatency",
			[ROLE_TYPE] = "frametype",
			[ROLE_APPLICATION] = "application",
			[ROLE_PROCESS] = "processid",
			[ROLE_CHAIN] = "swapchainaddress",
		},
	/* Its Frametime is the longest of the period. */
	[TOOL_AFTERBURNER] = {[ROLE_RATE] = "framerate"},
	[TOOL_NVIDIA_SMI] = {[ROLE_TIME] = "timestamp",
                             [ROLE_APPLICATION] = "name",
                             [ROLE_CHAIN] = "index uuid pcibusid"},
	[TOOL_UNREAL] = {[ROLE_INTERVAL] = "frametime", [ROLE_GPU] = "gputime"},
	[TOOL_MESA] = {[ROLE_RATE] = "fps", [ROLE_PERIOD] = "frametimingus"},
};

static int find(const struct layout *layout, const char *keys)
{
	while (keys && *keys) {
		size_t length = strcspn(keys, " ");
		for (size_t i = 0; i < layout->keys.count; i++) {
			const char *key = layout->keys.items[i];
			if (*key == *keys && strncmp(key, keys, length) == 0 && !key[length])
				return (int)i;
		}
		keys += length + (keys[length] == ' ');
	}
	return -1;
}

bool layout_has(const struct layout *layout, const char *keys)
{
	return find(layout, keys) >= 0;
}

static bool is_afterburner_header(const struct layout *layout)
{
	const struct strings *keys = &layout->keys;
	if (keys->count <= 2)
		return false;
	bool has_header_code = string_equal(keys->items[0], "02") || string_equal(keys->items[0], "2");
	return has_header_code && strchr(layout->names.items[1], ':') &&
	       isalpha((unsigned char)*keys->items[2]);
}

static bool is_presentmon_header(const struct layout *layout)
{
	if (layout_has(layout, "msbetweenpresents"))
		return true;
	if (!layout_has(layout, "application processid"))
		return false;
	return layout_has(layout, "frametime") ||
	       (layout_has(layout, "cpubusy") && layout_has(layout, "cpuwait"));
}

static bool is_mangohud_header(const struct layout *layout)
{
	if (!layout_has(layout, "fps") || !layout_has(layout, "frametime elapsed"))
		return false;
	return layout_has(layout, "cpuload") && layout_has(layout, "gpuload");
}

static enum tool tool_of(const struct layout *layout)
{
	if (is_afterburner_header(layout))
		return TOOL_AFTERBURNER;
	if (is_presentmon_header(layout))
		return TOOL_PRESENTMON;
	if (layout_has(layout, "frametime") &&
	    (string_equal(layout->keys.items[0], "events") || layout_has(layout, "gamethreadtime")))
		return TOOL_UNREAL;
	if (layout_has(layout, "frametimingus") && layout_has(layout, "fps"))
		return TOOL_MESA;
	if (is_mangohud_header(layout))
		return TOOL_MANGOHUD;
	if (layout_has(layout,
	               "utilizationgpu temperaturegpu memoryusedmib powerdraww clockscurrentgraphicsmhz"))
		return TOOL_NVIDIA_SMI;
	return TOOL_TABLE;
}

static const char *name_of(const struct layout *layout)
{
	static const char *const names[] = {"table",      "MangoHud", "PresentMon",  "Afterburner",
	                                    "nvidia-smi", "Unreal",   "Mesa overlay"};
	if (layout->tool != TOOL_PRESENTMON)
		return names[layout->tool];
	for (size_t i = 0; i < layout->facts.count; i++) {
		if (string_starts_with(layout->facts.items[i], "gamename="))
			return "CapFrameX";
	}
	if (layout_has(layout, "gpu0clkmhz renderqueuedepth"))
		return "FrameView";
	if (layout_has(layout, "motherboard"))
		return "OCAT";
	return names[layout->tool];
}

static void add_gauges(struct layout *layout)
{
	layout->gauge_count = 0;
	/* A plain table's units are unknown. */
	for (size_t i = 0; layout->tool != TOOL_TABLE && i < ARRAY_LENGTH(gauge_names); i++) {
		bool is_afterburners_power =
			layout->tool == TOOL_AFTERBURNER && gauge_names[i].field == FIELD_GPU_POWER_W;
		int column = find(layout, is_afterburners_power ? "power gpu1power" : gauge_names[i].keys);
		if (column >= 0)
			layout->gauges[layout->gauge_count++] =
				(struct gauge_column){.column = column,
			                              .field = gauge_names[i].field,
			                              .scale = gauge_names[i].scale};
	}
}

bool layout_read_header(struct layout *layout, const struct rows *rows)
{
	strings_finish(&layout->names);
	strings_finish(&layout->keys);
	for (size_t i = 0, count = rows_filled(rows); i < count; i++) {
		strings_add_owned(&layout->names, cell_copy(rows_cell(rows, (int)i)));
		strings_add_owned(&layout->keys, cell_key(rows_cell(rows, (int)i)));
	}
	layout->separator = rows->separator;
	layout->header_line = rows->line_number;
	layout->tool = tool_of(layout);
	layout->tool_name = name_of(layout);
	for (size_t role = 0; role < ROLE_COUNT; role++)
		layout->columns[role] = find(layout, role_keys[layout->tool][role]);
	add_gauges(layout);
	int time = layout->columns[ROLE_TIME];
	layout->has_start_times = time >= 0 && string_starts_with(layout->keys.items[time], "cpustart");
	if (layout->tool == TOOL_PRESENTMON && layout->columns[ROLE_INTERVAL] == find(layout, "cpubusy"))
		layout->columns[ROLE_WAIT] = find(layout, "cpuwait");
	if (layout->tool == TOOL_AFTERBURNER)
		layout->columns[ROLE_TIME] = 1;
	return layout->tool != TOOL_TABLE;
}

void layout_assume_header(struct layout *layout, const char *names, size_t line)
{
	struct rows rows = {.input = input_of_bytes(names, strlen(names)), .separator = ','};
	rows_next(&rows);
	layout_read_header(layout, &rows);
	layout->header_line = line;
	input_destroy(rows.input);
	rows_finish(&rows);
}

bool layout_is_other_header(const struct layout *layout, const struct rows *rows)
{
	bool is_same = true;
	bool names_a_figure = false;
	for (size_t i = 0; layout->tool == TOOL_TABLE && i < rows->count; i++) {
		struct cell_text cell = rows_cell(rows, (int)i);
		if (cell_is_number(cell))
			return false;
		AUTO_FREE char *key = cell_key(cell);
		is_same = is_same && string_equal(key, i < layout->keys.count ? layout->keys.items[i] : "");
		names_a_figure = names_a_figure || strstr(key, "fps") ||
		                 layout_role_of(key, &(double){0}) != ROLE_COUNT;
	}
	if (!names_a_figure || is_same)
		return false;
	return rows_filled(rows) > 1 && !row_is_units(rows);
}

bool layout_is_asked_for(const struct layout *layout, size_t column, const char *asked)
{
	AUTO_FREE char *key = cell_key(cell_of(asked));
	return string_equal(layout->names.items[column], asked) ||
	       (*key && string_equal(layout->keys.items[column], key));
}

enum role layout_role_of(const char *key, double *unit_ns)
{
	static const char *const stems[][16] = {
		{"frametime", "ft", "dt", "delta", "deltatime", "framedelta", "interval", "frameinterval",
	         "presentinterval", "frameduration", "duration", "frame"},
		{"timestamp", "time", "t", "ts", "elapsed", "elapsedtime", "presenttime", "present",
	         "datetime", ""},
	};
	for (size_t kind = 0; kind < ARRAY_LENGTH(stems); kind++) {
		for (const char *const *stem = stems[kind]; *stem; stem++) {
			if (**stem && (**stem != *key || !string_starts_with(key, *stem)))
				continue;
			const char *unit = key + strlen(*stem);
			bool needs_unit =
				string_equal(*stem, "frame") || string_equal(*stem, "present") || !**stem;
			*unit_ns = time_unit_ns(unit + (string_starts_with(unit, "in") ? 2 : 0));
			/* A lone s is a plural, unless layout_unit_of() sees it set apart. */
			bool is_plural = string_equal(unit, "s");
			*unit_ns = is_plural ? 0 : *unit_ns;
			if (*unit_ns > 0 || (!needs_unit && (!*unit || is_plural)))
				return kind == 0 ? ROLE_INTERVAL : ROLE_TIME;
		}
	}
	*unit_ns = 0;
	return ROLE_COUNT;
}

double layout_unit_of(const char *name)
{
	const char *end = name + strlen(name);
	while (end > name && strchr(" )]", end[-1]))
		end--;
	const char *start = end;
	while (start > name && !strchr(" _-([/.", start[-1]) &&
	       !(start < end && isupper((unsigned char)*start) && islower((unsigned char)start[-1])))
		start--;
	AUTO_FREE char *word = cell_key((struct cell_text){start, end});
	bool starts_with_ms =
		strncasecmp(name, "ms", 2) == 0 && (isupper((unsigned char)name[2]) || name[2] == '_');
	return starts_with_ms ? 1e6 : time_unit_ns(word);
}
