#include "report/figures.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"

void figures_add(struct printer *printer, const struct metrics *metrics, const char *title,
                 const struct figure *figures)
{
	struct text line = {0};
	for (const struct figure *figure = figures; figure->metric; figure++) {
		double value = 0;
		if (metrics_get(metrics, figure->metric, &value))
			text_printf(&line, "%s%s%s%s", line.length ? ", " : "", figure->before,
			            metric_format(figure->metric, value).text,
			            figure->after ? figure->after : "");
	}
	if (line.length)
		printer_line(printer, TONE_PLAIN, "  %s: %s", title, text_string(&line));
	text_finish(&line);
}

void figures_add_host(struct printer *printer, const struct metrics *metrics, const char *governor)
{
	static const struct figure figures[] = {
		{METRIC_HOST_LOAD_MEDIAN_SHARE, "", " busy"},
		{METRIC_HOST_OTHER_CPU_MEDIAN_CORES, "others "},
		{METRIC_HOST_STEAL_MEDIAN_CORES, "steal "},
		{METRIC_HOST_CLOCK_MEDIAN_HZ, ""},
		{METRIC_HOST_TEMPERATURE_MAX_C, "up to "},
		{METRIC_HOST_POWER_MEDIAN_W, ""},
		{METRIC_HOST_ENERGY_PER_FRAME_J, "", " a frame"},
		{METRIC_HOST_LEAST_AVAILABLE_BYTES, "", " of memory available"},
		{0},
	};
	AUTO_FREE char *title = governor ? string_format("Host, governor %s", governor) : string_copy("Host");
	figures_add(printer, metrics, title, figures);
}

void figures_add_gpu(struct printer *printer, const struct metrics *metrics, const char *name)
{
	static const struct figure figures[] = {
		{METRIC_GPU_UTILIZATION_MEDIAN_SHARE, "", " busy"},
		{METRIC_GPU_BUSY_PER_FRAME_NS, "", " a frame"},
		{METRIC_GPU_POWER_MEDIAN_W, ""},
		{METRIC_GPU_ENERGY_PER_FRAME_J, "", " a frame"},
		{METRIC_GPU_CLOCK_MEDIAN_HZ, ""},
		{METRIC_GPU_TEMPERATURE_MAX_C, "up to "},
		{METRIC_GPU_PROCESS_MEMORY_MAX_BYTES, "peak memory "},
		{METRIC_GPU_MEMORY_MAX_BYTES, "", " used in all"},
		{0},
	};
	AUTO_FREE char *title = name ? string_format("GPU (%s)", name) : string_copy("GPU");
	figures_add(printer, metrics, title, figures);
}

void figures_add_spreads(struct printer *printer, const struct metrics *metrics)
{
	static const char *const ranks[] = {"median", "p90", "max"};
	bool has_header = false;
	for (size_t i = 0; i < metrics->count; i++) {
		const char *name = metrics->items[i].name;
		const char *rank = strstr(name, "_p90_");
		if (!rank)
			continue;
		if (!has_header) {
			printer_gap(printer);
			printer_table_begin(printer, "lrrr");
			printer_cells(printer,
			              (const char *const[]){"sampled", "median", "p90", "max", NULL});
		}
		has_header = true;
		printer_cell(printer, "%.*s", (int)(rank - name), name);
		for (size_t r = 0; r < ARRAY_LENGTH(ranks); r++) {
			AUTO_FREE char *sibling = string_format("%.*s_%s%s", (int)(rank - name), name,
			                                        ranks[r], rank + strlen("_p90"));
			double value = metrics_value(metrics, sibling);
			printer_cell(printer, "%s", isnan(value) ? "" : metric_format(sibling, value).text);
		}
	}
	if (has_header)
		printer_table_end(printer);
}
