#include "report/segments_report.h"

#include <inttypes.h>
#include <math.h>

#include "base/memory.h"
#include "report/headline.h"

enum {
	MAX_ROWS = 40
};

static char *segment_name(const struct segments *segments, size_t index)
{
	const struct segment *segment = &segments->items[index];
	if (segment->kind == SEGMENT_LOADING)
		return string_copy("loading");
	for (size_t number = 1; segments_measured_scene(segments, number); number++) {
		if (segments_measured_scene(segments, number) == segment)
			return string_format("scene %zu", number);
	}
	return string_copy("scene");
}

char *segment_title(const struct segments *segments, size_t index)
{
	const struct segment *segment = &segments->items[index];
	AUTO_FREE char *name = segment_name(segments, index);
	return string_format("%s, %s%s%s", name, format_rough_duration((double)segment->duration_ns).text,
	                     segment->picture == PICTURE_STILL ? ", still" : "",
	                     segment->is_measured ? "" : ", not measured");
}

void segments_report(struct printer *printer, const struct segments *segments)
{
	if (segments->count < 2)
		return;
	printer_gap(printer);
	printer_table_begin(printer, "lrrrrl");
	printer_cells(printer,
	              (const char *const[]){"segment", "frames", "time", "frame time", "vertices", "", NULL});
	for (size_t i = 0; i < MIN(segments->count, MAX_ROWS); i++) {
		const struct segment *segment = &segments->items[i];
		AUTO_FREE char *name = segment_name(segments, i);
		double frames = (double)(segment->last_frame - segment->first_frame + 1);
		printer_cell(printer, "%s", name);
		printer_cell(printer, "%" PRIu64 " to %" PRIu64, segment->first_frame, segment->last_frame);
		printer_cell(printer, "%s", format_duration((double)segment->duration_ns).text);
		printer_cell(printer, "%s", format_duration((double)segment->duration_ns / frames).text);
		printer_cell(printer, "%s",
		             isnan(segment->level.vertices) ? ""
		                                            : format_number(segment->level.vertices).text);
		printer_cell(printer, "%s", segment->is_measured ? "measured" : "");
	}
	printer_table_end(printer);
	if (segments->count > MAX_ROWS)
		printer_line(printer, TONE_FAINT, "run.json has %zu more.", segments->count - MAX_ROWS);
}

char *coverage_describe(const struct comparison *comparison)
{
	const struct coverage *coverage = &comparison->coverage;
	size_t scenes = segments_count_measured(&comparison->arms[0].segments);
	struct text line = {0};
	if (!coverage->play_ns)
		return NULL;
	text_printf(&line, "%s%s of play", coverage->is_whole ? "all " : "",
	            format_rough_duration((double)coverage->play_ns).text);
	if (scenes > 1)
		text_printf(&line, " in %zu scenes", scenes);
	if (coverage->load_ns)
		text_printf(&line, " after %s of loading",
		            format_rough_duration((double)coverage->load_ns).text);
	if (segments_measure_loading(&comparison->arms[0].segments))
		text_add(&line, ", " LOADING_CLAUSE);
	return text_take(&line);
}

static void add_verdict_row(struct printer *printer, const struct comparison *comparison, const char *title,
                            const struct effect *effect)
{
	if (!effect)
		return;
	AUTO_FREE char *change = headline_change(effect);
	AUTO_FREE char *interval = headline_interval(effect);
	printer_cell(printer, "%s", title);
	printer_cell(printer, "%s", comparison->arms[effect->arm].name);
	printer_cell(printer, "%s", metric_format(effect->metric, effect->baseline_mean).text);
	printer_cell(printer, "%s", metric_format(effect->metric, effect->mean).text);
	printer_cell(printer, "%s", change);
	printer_cell(printer, "%s", interval);
	printer_cell(printer, "%s", verdict_names[effect->verdict]);
}

void segments_report_verdicts(struct printer *printer, const struct comparison *comparison)
{
	size_t scenes = segments_count_measured(&comparison->arms[0].segments);
	bool has_scenes = scenes > 1 && comparison_scene_effect(comparison, 1, 1);
	bool has_loading =
		comparison->coverage.load_ns > 0 && comparison_find_effect(comparison, 1, METRIC_LOAD);
	if (!has_scenes && !has_loading)
		return;
	printer_gap(printer);
	printer_table_begin(printer, "llrrrrl");
	printer_cells(printer, (const char *const[]){"part", "arm", comparison->arms[0].name, "mean",
	                                             "change", "95% interval", "verdict", NULL});
	for (size_t arm = 1; arm < comparison->arm_count; arm++) {
		if (has_loading) {
			add_verdict_row(printer, comparison, "to the first frame",
			                comparison_find_effect(comparison, arm, METRIC_FIRST_FRAME));
			add_verdict_row(printer, comparison, "to the play",
			                comparison_find_effect(comparison, arm, METRIC_LOAD));
			add_verdict_row(printer, comparison, "a frame before it",
			                comparison_find_effect(comparison, arm, METRIC_LOADING_FRAME));
		}
		for (size_t number = 1; has_scenes && number <= scenes; number++) {
			AUTO_FREE char *title = string_format("scene %zu", number);
			add_verdict_row(printer, comparison, title,
			                comparison_scene_effect(comparison, arm, number));
		}
	}
	printer_table_end(printer);
}
