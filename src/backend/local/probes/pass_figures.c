#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "backend/local/probes/figures.h"
#include "backend/local/probes/inspector.h"
#include "backend/local/probes/notes.h"
#include "backend/local/probes/pass_totals.h"
#include "base/file.h"
#include "base/memory.h"

/* One queue's passes follow one another, so they cannot take much longer than the frame. */
#define MAX_SHARE_OF_FRAME 1.1

/* A shader keeps its time if no more of its calls are in passes that give none, such as one too rare to
 * sample. */
#define MAX_UNTIMED_SHARE 0.02

enum {
	MAX_LISTED_NAMES = 3,
	/* The code of the costliest shaders is saved, up to about so many files. An agent can send 1,024. */
	MAX_SAVED_FILES = 700
};

struct pass_work {
	double ns; /* NaN if it is unknown */
	double draws, vertices, dispatches;
};

struct figuring {
	struct pass_totals totals;
	const struct measured *measured;
	struct recording *recording;
	bool has_times;
	double total_ns;
};

static double time_of_use(const struct figuring *figuring, const struct use_total *use)
{
	return figuring->has_times ? use_time_ns(&figuring->totals, use) : NAN;
}

static void add_use(const struct figuring *figuring, const struct use_total *use, struct pass_work *work)
{
	double frames = figuring->measured->frames;
	if (figuring->totals.passes[use->pass].is_compute) {
		work->dispatches += use->calls / frames;
		return;
	}
	work->draws += use->calls / frames;
	work->vertices += use->elements / frames;
}

/* An indirect draw does not say how many vertices it has. */
static void drop_what_does_not_apply(struct pass_work *work, bool is_compute)
{
	if (is_compute)
		work->draws = NAN;
	else
		work->dispatches = NAN;
	if (work->vertices == 0 && work->draws != 0)
		work->vertices = NAN;
}

static char *describe_target(const struct pass_total *pass, double width, double height, const char *formats)
{
	struct text text = {0};
	if (pass->is_compute)
		return string_copy("compute");
	if (width > 0)
		text_printf(&text, "%.0fx%.0f ", width, height);
	text_add(&text, formats);
	if (pass->target->pass.samples > 1)
		text_printf(&text, ", %u samples", pass->target->pass.samples);
	char *described = text_take(&text);
	return described ? string_trim(described) : NULL;
}

static void add_pass(const struct figuring *figuring, const struct pass_total *pass, struct pass_work work)
{
	const struct surface *surface = recording_surface(figuring->recording);
	AUTO_FREE char *formats = probe_text(pass->target->pass.formats, sizeof(pass->target->pass.formats));
	bool is_window = string_starts_with(formats, "window") && !pass->target->pass.width;
	double width = is_window ? surface->width : pass->target->pass.width;
	double height = is_window ? surface->height : pass->target->pass.height;
	AUTO_FREE char *target = describe_target(pass, width, height, formats);
	drop_what_does_not_apply(&work, pass->is_compute);
	rankings_add(figuring->measured->rankings, RANKING_PASSES, pass->name,
	             (double[]){work.ns, work.ns / figuring->total_ns, work.draws, work.vertices,
	                        work.dispatches, pass->runs / figuring->measured->frames,
	                        pass->place_sum / pass->frames, width > 0 ? width : NAN,
	                        height > 0 ? height : NAN,
	                        pass->target->pass.samples > 1 ? (double)pass->target->pass.samples : NAN},
	             (const char *const[]){pass->is_compute ? "compute" : "render", *formats ? formats : NULL,
	                                   target});
}

static void add_passes(struct figuring *figuring)
{
	const struct pass_totals *totals = &figuring->totals;
	struct metrics *metrics = figuring->measured->metrics;
	AUTO_FREE struct pass_work *works = memory_zeroed(totals->pass_count, sizeof(*works));
	double by_kind_ns[2] = {0};
	double runs = 0;
	for (size_t i = 0; i < totals->use_count; i++)
		add_use(figuring, &totals->uses[i], &works[totals->uses[i].pass]);
	for (size_t i = 0; i < totals->pass_count; i++) {
		works[i].ns = figuring->has_times ? pass_time_ns(totals, &totals->passes[i]) : NAN;
		by_kind_ns[totals->passes[i].is_compute] += fmax(works[i].ns, 0);
		runs += totals->passes[i].runs;
	}
	figuring->total_ns = by_kind_ns[0] + by_kind_ns[1];
	for (size_t i = 0; i < totals->pass_count; i++)
		add_pass(figuring, &totals->passes[i], works[i]);
	metrics_set(metrics, METRIC_PASSES_PER_FRAME, runs / figuring->measured->frames);
	if (!figuring->has_times)
		return;
	metrics_set(metrics, METRIC_PASSES_GPU_PER_FRAME_NS, figuring->total_ns);
	metrics_set(metrics, METRIC_PASSES_RENDER_PER_FRAME_NS, by_kind_ns[0]);
	metrics_set(metrics, METRIC_PASSES_COMPUTE_PER_FRAME_NS, by_kind_ns[1]);
}

struct shader_sum {
	struct pass_work work;
	const struct use_total *main_use;
	double untimed_calls;
};

static void sum_shaders(const struct figuring *figuring, struct shader_sum *sums)
{
	const struct pass_totals *totals = &figuring->totals;
	double frames = figuring->measured->frames;
	for (const struct use_total *use = totals->uses; use && use < totals->uses + totals->use_count;
	     use++) {
		struct shader_sum *sum = &sums[use->shader];
		double ns = time_of_use(figuring, use);
		add_use(figuring, use, &sum->work);
		if (isnan(ns))
			sum->untimed_calls += use->calls / frames;
		else
			sum->work.ns += ns;
		const struct use_total *main_use = sum->main_use ? sum->main_use : use;
		double main_ns = time_of_use(figuring, main_use);
		bool is_larger = isnan(ns + main_ns) ? use->calls > main_use->calls : ns > main_ns;
		sum->main_use = is_larger ? use : main_use;
		rankings_add(
			figuring->measured->rankings, RANKING_PASS_SHADERS, totals->shaders[use->shader].name,
			(double[]){ns, use->calls / frames, use->elements > 0 ? use->elements / frames : NAN},
			(const char *const[]){totals->passes[use->pass].name});
	}
}

static bool add_shader(const struct figuring *figuring, const struct shader_total *shader,
                       struct shader_sum *sum, struct shader_files *files, const char *folder,
                       struct error *error)
{
	struct pass_work *work = &sum->work;
	struct strings paths = {0};
	struct strings hashes = {0};
	bool is_saved = true;
	for (size_t i = 0; is_saved && i < shader->hash_count; i++) {
		strings_add(&hashes, shader_hash_format(shader->hashes[i]).text);
		if (files->saved_count < MAX_SAVED_FILES)
			is_saved = shader_files_save(files, shader->hashes[i], folder, &paths, error);
	}
	if (sum->untimed_calls > (work->draws + work->dispatches) * MAX_UNTIMED_SHARE)
		work->ns = NAN;
	drop_what_does_not_apply(work, work->dispatches > 0 && work->draws == 0);
	AUTO_FREE char *all_hashes = strings_join(&hashes, " ");
	AUTO_FREE char *all_paths = strings_join(&paths, " ");
	rankings_add(figuring->measured->rankings, RANKING_SHADERS, shader->name,
	             (double[]){work->ns, work->ns / figuring->total_ns, work->draws, work->vertices,
	                        work->dispatches},
	             (const char *const[]){hashes.count ? all_hashes : NULL, paths.count ? all_paths : NULL,
	                                   figuring->totals.passes[sum->main_use->pass].name});
	strings_finish(&paths);
	strings_finish(&hashes);
	return is_saved;
}

static int compare_sums(const void *a, const void *b)
{
	const struct pass_work *left = &((const struct shader_sum *)a)->work;
	const struct pass_work *right = &((const struct shader_sum *)b)->work;
	if (left->ns != right->ns)
		return left->ns < right->ns ? 1 : -1;
	return (left->draws < right->draws) - (left->draws > right->draws);
}

static bool add_shaders(const struct figuring *figuring, const struct wire_notes *notes, const char *folder,
                        struct error *error)
{
	const struct pass_totals *totals = &figuring->totals;
	AUTO_FREE struct shader_sum *sums = memory_zeroed(totals->shader_count, sizeof(*sums));
	struct shader_files files = {.notes = notes};
	bool is_saved = true;
	rankings_open(figuring->measured->rankings, RANKING_SHADERS);
	sum_shaders(figuring, sums);
	qsort(sums, totals->shader_count, sizeof(*sums), compare_sums);
	for (size_t i = 0; is_saved && i < totals->shader_count; i++) {
		if (sums[i].main_use)
			is_saved = add_shader(figuring, &totals->shaders[sums[i].main_use->shader], &sums[i],
			                      &files, folder, error);
	}
	shader_files_finish(&files);
	return is_saved;
}

static void add_named_metrics(const struct measured *measured, enum ranking ranking, const char *family)
{
	static const char *const figures[] = {"gpu_per_frame_ns", "draws_per_frame", "vertices_per_frame",
	                                      "dispatches_per_frame"};
	/* Rows without a time are ranked by their draws. */
	table_sort(rankings_open(measured->rankings, ranking), 3, false);
	for (size_t i = 0; i < ARRAY_LENGTH(figures); i++)
		measured_add_ranked(measured, ranking, figures[i], family, figures[i]);
}

/* Returns whether the passes' times fit into the frames'. Each context of GL has a queue of its own. */
static bool check_against_frames(const struct figuring *figuring)
{
	const struct pass_totals *totals = &figuring->totals;
	double limit_ns = totals->frame_gpu_ns;
	double all_ns = 0;
	if (totals->queues.count > 1 || totals->is_timed_apart)
		limit_ns = fmax(limit_ns, totals->frame_ns);
	for (size_t i = 0; i < totals->queues.count; i++) {
		all_ns += totals->queue_ns[i];
		if (totals->queue_ns[i] <= limit_ns * MAX_SHARE_OF_FRAME)
			continue;
		finding_hint(findings_add(&figuring->recording->findings, FINDING_GPU_TIMER_UNRELIABLE,
		                          "The passes' times add up to %s of the frame's GPU time, so they "
		                          "are left out.",
		                          format_percent(totals->queue_ns[i] / limit_ns).text),
		             "--experiment skip-pass=NAME finds what a pass costs without a timer.");
		return false;
	}
	if (totals->frame_gpu_ns > 0)
		metrics_set(figuring->measured->metrics, METRIC_PASSES_GPU_SHARE,
		            all_ns / totals->frame_gpu_ns);
	return all_ns > 0;
}

static void list_untimed(const struct table *table, const char *one, const char *several, struct text *text)
{
	size_t count = 0;
	for (size_t row = 0; row < table_row_count(table); row++)
		count += isnan(ranking_figure(table, row, "gpu_per_frame_ns"));
	if (count == 0)
		return;
	text_printf(text, "%s%zu %s (", text->length ? " and " : "", count, count == 1 ? one : several);
	/* Those without a time come last. */
	for (size_t i = 0; i < MIN(count, (size_t)MAX_LISTED_NAMES); i++)
		text_printf(text, "%s%s", i ? ", " : "",
		            ranking_name(table, table_row_count(table) - count + i));
	text_add(text, count > MAX_LISTED_NAMES ? ", …)" : ")");
}

static void explain_untimed(const struct figuring *figuring, uint32_t limits)
{
	static const struct {
		enum wire_pass_limit limit;
		const char *reason;
	} reasons[] = {
		{WIRE_LIMIT_NO_TIMER, "A context or a queue has no timestamps."},
		{WIRE_LIMIT_TILER,
	         "This GPU renders in tiles, so the draws of a pass have no times of their own."},
		{WIRE_LIMIT_MULTIVIEW, "A pass with several views cannot be timed inside."},
		{WIRE_LIMIT_SHARED_SECONDARY,
	         "A secondary command buffer for simultaneous use cannot hold timestamps."},
		{WIRE_LIMIT_WEBGPU, "WebGPU times only whole passes."},
		{WIRE_LIMIT_OWN_TIMER, "The page uses the only timer that there is."},
		{WIRE_LIMIT_NO_ROOM, "More timestamps were in flight than framelab has room for."},
	};
	const struct rankings *rankings = figuring->measured->rankings;
	struct text message = {0};
	list_untimed(&rankings->tables[RANKING_PASSES], "pass", "passes", &message);
	list_untimed(&rankings->tables[RANKING_SHADERS], "shader", "shaders", &message);
	if (message.length > 0 && limits) {
		text_add(&message, ".");
		for (size_t i = 0; i < ARRAY_LENGTH(reasons); i++) {
			if (limits & reasons[i].limit)
				text_printf(&message, " %s", reasons[i].reason);
		}
		finding_hint(findings_add(&figuring->recording->findings, FINDING_PASS_UNTIMED,
		                          "GPU time is left out for %s", text_string(&message)),
		             "--experiment skip-pass=NAME and skip-shader=NAME find what one costs without a "
		             "timer.");
	}
	text_finish(&message);
}

bool figures_of_passes(const struct probe_totals *probe_totals, const struct wire_notes *notes,
                       struct timeline *timeline, struct error *error)
{
	struct recording *recording = timeline->program->recording;
	struct figuring figuring = {.measured = probe_totals->measured, .recording = recording};
	bool is_saved = true;
	pass_totals_init(&figuring.totals, probe_totals);
	if (figuring.totals.pass_count > 0) {
		if (!findings_find(&recording->findings, FINDING_GPU_TIMER_UNRELIABLE))
			figuring.has_times = check_against_frames(&figuring);
		add_passes(&figuring);
		is_saved = add_shaders(&figuring, notes, timeline->program->spec->folder, error);
		add_named_metrics(figuring.measured, RANKING_PASSES, "pass");
		add_named_metrics(figuring.measured, RANKING_SHADERS, "shader");
		explain_untimed(&figuring, notes->limits);
	} else if (figuring.measured->stream) {
		finding_hint(
			findings_add(&recording->findings, FINDING_PROBE_UNAVAILABLE,
		                     "--with passes saw no pass in the measured frames."),
			"It follows GL, Vulkan, WebGL and WebGPU. A page has to draw from its main thread.");
	}
	if (is_saved && timeline->program->options->inspected_frame)
		is_saved = inspector_save(timeline->program, notes, &figuring.totals, error);
	if (figuring.has_times)
		pass_totals_trace(&figuring.totals, timeline);
	pass_totals_finish(&figuring.totals);
	return is_saved;
}
