/* Works out what follows from the run options together, once all have been read. */
#include "options/region_options.h"
#include "options/run_table.h"

static bool names_phases(const struct run_options *options)
{
	for (size_t i = 0; i < options->regions.trigger_count; i++) {
		if (options->regions.triggers[i].is_phase)
			return true;
	}
	return options->regions.range_count > 0 || string_starts_with(options->metric, "phase=");
}

bool run_options_complete(struct run_options *options, struct error *error)
{
	const char *metric = options->metric;
	if (!strings_contain(&options->output.score_names, metric) && !metric_check_name(metric, error))
		return error_add_context(error, "--metric");
	if (string_starts_with(metric, "frames/over_budget") && !options->demands.frame_budget_ns)
		return error_set(error, ERROR_INPUT, "--metric %s needs --frame-budget", metric);
	if (string_starts_with(metric, "also/") && options->also.count == 0)
		return error_set(error, ERROR_INPUT, "--metric %s needs --also", metric);
	options->watches_window = options->watches_window || string_starts_with(metric, "window/");
	options->headless = options->headless || options->screen.server != DISPLAY_SERVER_AUTO;
	run_options_need(options, metric);
	for (size_t i = 0; i < options->remote.besides.count && !options->remote.is_unprobed; i++) {
		if (*options->remote.besides.items[i])
			options->probes |= 1U << PROBE_VIRGL;
	}
	if (options->traced_frames.first || options->probes & 1U << PROBE_VIRGL)
		options->probes |= 1U << PROBE_CALLS;
	if (options->inspected_frame)
		options->probes |= 1U << PROBE_PASSES;
	else if (options->probes & 1U << PROBE_PASSES)
		options->probes |= 1U << PROBE_GPU;
	if (options->frames_from && length_is_limited(&options->length))
		return error_set(
			error, ERROR_INPUT,
			"--frames-from takes all of the log, so --frames and --duration do not apply");
	options->disable_vsync =
		options->disable_vsync || experiments_have(&options->experiments, EXPERIMENT_NO_VSYNC);
	if (options->length.has_warmup || names_phases(options))
		options->start.is_given = true;
	return region_options_complete(options, error);
}
