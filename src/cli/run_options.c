#include "cli/run_options.h"

#include <ctype.h>
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "cli/region_options.h"

#define FIELD(member) offsetof(struct run_options, member)
#define SHORTEST_SAMPLE_PERIOD_NS (10 * MILLISECOND_NS)
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./"

enum {
	LARGEST_SCREEN_SIDE = 16384,
	LARGEST_PID = 1 << 22,
	HIGHEST_RATE_HZ = 1000000
};

#define CODE_IF_ALLOWABLE(code) code,
#define CODE_IF_FIXED(code)
static const char *const allowable_codes[] = {
#define FINDING(name, code, severity, allowance, flags) CODE_IF_##allowance(code)
#include "model/finding_table.inc"
#undef FINDING
};
_Static_assert(ARRAY_LENGTH(allowable_codes) <= 32, "option_choice_set() gives each a bit");

struct run_options run_options_default(void)
{
	return (struct run_options){
		.hang_timeout_ns = 10 * SECOND_NS, .metric = METRIC_DEFAULT, .screen = {1920, 1080}};
}

void run_options_need(struct run_options *options, const char *metric)
{
	strings_add(&options->needed_metrics, metric);
	if (probe_of_metric(metric) != PROBE_COUNT)
		options->probes |= 1U << probe_of_metric(metric);
}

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
	run_options_need(options, metric);
	options->probes |= options->traced_frames.first ? 1U << PROBE_CALLS : 0;
	for (size_t i = 0; i < options->remote.besides.count && !options->remote.is_unprobed; i++)
		options->probes |= *options->remote.besides.items[i] ? 1U << PROBE_VIRGL : 0;
	options->probes |= options->probes & 1U << PROBE_VIRGL ? 1U << PROBE_CALLS : 0;
	if (options->frames_from && length_is_limited(&options->length))
		return error_set(
			error, ERROR_INPUT,
			"--frames-from takes all of the log, so --frames and --duration do not apply");
	options->experiments &= ~(1U << EXPERIMENT_NONE);
	options->disable_vsync = options->disable_vsync || options->experiments & 1U << EXPERIMENT_NO_VSYNC;
	if (options->length.has_warmup || names_phases(options))
		options->start.is_given = true;
	return region_options_complete(options, error);
}

void run_options_finish(struct run_options *options)
{
	region_options_finish(options);
	strings_finish(&options->needed_metrics);
	pids_finish(&options->also);
	strings_finish(&options->page.browser_flags);
	strings_finish(&options->remote.vias);
	strings_finish(&options->remote.sockets);
	strings_finish(&options->remote.besides);
	pattern_destroy(options->remote.beside_ready);
	strings_finish(&options->demands.allowed);
	patterns_finish(&options->expected_renderers);
	patterns_finish(&options->output.required);
	patterns_finish(&options->output.rejected);
	patterns_finish(&options->output.scores);
	strings_finish(&options->output.score_names);
	pattern_destroy(options->start.awaited_output);
}

bool option_warmup(const struct option *option, const char *value, void *field, struct error *error)
{
	struct length *length = field;
	length->has_warmup = true;
	return option_count(option, value, &length->warmup_frames, error);
}

bool option_frame_budget(const struct option *option, const char *value, void *field, struct error *error)
{
	char *unit = NULL;
	double rate_hz = strtod(value, &unit);
	if (strcasecmp(unit, "fps") != 0 && strcasecmp(unit, "hz") != 0)
		return option_duration(option, value, field, error);
	if (!(rate_hz >= 1.0 / HIGHEST_RATE_HZ && rate_hz <= HIGHEST_RATE_HZ))
		return error_set(error, ERROR_INPUT, "\"%s\" is not a rate such as 60fps", value);
	*(int64_t *)field = (int64_t)(1e9 / rate_hz + 0.5);
	return true;
}

static bool option_metric(const struct option *option, const char *value, void *field, struct error *error)
{
	struct run_options *options = field;
	options->has_metric = true;
	return option_text(option, value, &options->metric, error);
}

static bool option_screen(const struct option *option, const char *value, void *field, struct error *error)
{
	const char *cross = strchr(value, 'x');
	uint64_t sides[2] = {0};
	if (!cross)
		return error_set(error, ERROR_INPUT, "\"%s\" is not a size such as 1920x1080", value);
	AUTO_FREE char *width = string_copy_part(value, (size_t)(cross - value));
	if (!parse_count(width, 1, LARGEST_SCREEN_SIDE, &sides[0], error) ||
	    !parse_count(cross + 1, 1, LARGEST_SCREEN_SIDE, &sides[1], error))
		return false;
	*(struct screen_size *)field = (struct screen_size){(unsigned)sides[0], (unsigned)sides[1]};
	return true;
}

static bool option_pids(const struct option *option, const char *value, void *field, struct error *error)
{
	struct pids *pids = field;
	/* As `pidof` and `pgrep` list them. */
	for (const char *rest = value; *rest || rest == value; rest += strspn(rest, ", \n")) {
		uint64_t pid = 0;
		AUTO_FREE char *word = string_copy_part(rest, strcspn(rest, ", \n"));
		if (!parse_count(word, 1, LARGEST_PID, &pid, error))
			return false;
		if (kill((pid_t)pid, 0) != 0 && errno == ESRCH)
			return error_set(error, ERROR_INPUT, "there is no process %s", word);
		*ARRAY_APPEND(pids->items, pids->count) = (pid_t)pid;
		rest += strlen(word);
	}
	return true;
}

static bool option_sample_period(const struct option *option, const char *value, void *field,
                                 struct error *error)
{
	return parse_duration(value, field, error) &&
	       (*(int64_t *)field >= SHORTEST_SAMPLE_PERIOD_NS ||
	        error_set(error, ERROR_INPUT, "it must be at least 10ms"));
}

static bool option_patterns(const struct option *option, const char *value, void *field, struct error *error)
{
	return patterns_add(field, value, error);
}

static bool option_score(const struct option *option, const char *value, void *field, struct error *error)
{
	struct output_rules *rules = field;
	size_t length = strspn(value, NAME_CHARACTERS);
	if (length == 0 || value[length] != '=') {
		error_set(error, ERROR_INPUT,
		          "\"%s\" is not NAME=REGEX, with a name of letters, digits and _", value);
		return error_hint(error, "for example: 'score=Score: (\\d+)'");
	}
	AUTO_FREE char *name = string_copy_part(value, length);
	if (metric_is_reserved(name) || strings_contain(&rules->score_names, name))
		return error_set(error, ERROR_INPUT, "the name %s is taken", name);
	strings_add(&rules->score_names, name);
	return patterns_add(&rules->scores, value + length + 1, error);
}

static bool option_start(const struct option *option, const char *value, void *field, struct error *error)
{
	struct start_rule *start = field;
	start->is_given = true;
	if (strcmp(value, "now") == 0)
		return true;
	if (isdigit((unsigned char)*value) || *value == '.')
		return parse_duration(value, &start->delay_ns, error);
	if (strcmp(value, "animating") == 0) {
		start->awaits_motion = true;
		return true;
	}
	if (!string_starts_with(value, "output:"))
		return error_set(error, ERROR_INPUT,
		                 "\"%s\" is not now, a time such as 10s, animating or output:REGEX", value);
	pattern_destroy(start->awaited_output);
	start->awaited_output = pattern_create(value + strlen("output:"), error);
	return start->awaited_output != NULL;
}

static bool option_pattern(const struct option *option, const char *value, void *field, struct error *error)
{
	struct pattern **pattern = field;
	pattern_destroy(*pattern);
	*pattern = pattern_create(value, error);
	return *pattern != NULL;
}

static bool option_allow(const struct option *option, const char *value, void *field, struct error *error)
{
	unsigned bits = 0;
	if (!option_choice_set(option, value, &bits, error))
		return false;
	for (size_t i = 0; i < option->choice_count; i++) {
		if (bits & 1U << i)
			strings_add(field, option->choices[i]);
	}
	return true;
}

const struct option frame_options[] = {
	{"frames", "N", option_count, FIELD(length.frames), "End a run after N measured frames.", .min = 1},
	{"warmup-frames", "N", option_warmup, FIELD(length),
         "Frames before the measured ones. By default loading screens and a slow start are detected."},
	{"frame-on", "CALL", option_choice, FIELD(frame_on),
         "What ends a frame: present (the default), or for programs that never present, finish, flush or "
         "submit. The SDK's marks count beside presents, or with mark alone.",
         OPTION_CHOICES(frame_on_names)},
	{"stream", "WHICH", option_text, FIELD(stream),
         "The window to measure: a stream's number, API (glx, egl, vulkan, sdk), size (640x480) or "
         "executable's name. By default the one that is largest for longest."},
	{"metric", "NAME", option_metric, 0,
         "The figure that matters; by default " METRIC_DEFAULT
         ". With process/wall_ns, a command needs no frames."},
	{"frame-budget", "T", option_frame_budget, FIELD(demands.frame_budget_ns),
         "Also measure the time spent over this frame time, such as 16.7ms or 60fps.", .min = 1},
	{"with", "LIST", option_choice_set, FIELD(probes),
         "Extra probes, which cost time: gpu (timestamps), calls (graphics APIs), allocs, locks, sched "
         "(thread states), stacks (CPU samples), markers (the kernel's trace_marker), browser-trace "
         "(Chromium's own), virgl (a guest's traffic to its host).",
         OPTION_CHOICES(probe_names)},
	{"trace-frames", "A..B", option_range, FIELD(traced_frames),
         "Keep a slice in the trace for each graphics call of these frames."},
	{"no-vsync", NULL, option_flag, FIELD(disable_vsync), "Turn vsync off, where the API can."},
	{"hang-timeout", "T", option_duration, FIELD(hang_timeout_ns),
         "How long the program may go without a frame, once it has drawn one; by default 10s. 0 turns this "
         "off."},
	{"watch-window", NULL, option_flag, FIELD(watches_window),
         "Also count the distinct pictures that reach the window."},
	{0},
};

const struct option experiment_options[] = {
	{"experiment", "LIST", option_choice_set, FIELD(experiments), EXPERIMENT_HELP,
         OPTION_CHOICES(experiment_names)},
	{0},
};

const struct option timing_options[] = {
	{"duration", "T", option_duration, FIELD(length.duration_ns),
         "End a run after measuring for T, such as 500ms, 5s or 2m.", .min = 1},
	{"start-when", "WHEN", option_start, FIELD(start),
         "By default framelab finds the play, and leaves loading out. Otherwise begin: now, after a time "
         "such as 10s, "
         "when animating (the picture keeps changing, and not by a spinner or a fade), or at output:REGEX."},
	{"output-metric", "NAME=REGEX", option_score, FIELD(output),
         "Take the number in the pattern's group, at its last match in the output, as a metric. Higher is "
         "better, unless NAME ends in a unit such as _ms or _bytes, or in _lower."},
	{"also", "PID", option_pids, FIELD(also),
         "Sample this process tree too, such as a VM, a render server or a compositor."},
	{"sample-every", "T", option_sample_period, FIELD(sample_period_ns),
         "The time between samples of the host; by default 200ms, or more where that would cost over 1% of a "
         "core."},
	{0},
};

const struct option renderer_options[] = {
	{"require-gpu", NULL, option_flag, FIELD(demands.requires_gpu),
         "A software renderer makes the run invalid."},
	{"expect-renderer", "REGEX", option_patterns, FIELD(expected_renderers),
         "So does a renderer or driver that does not match. In a comparison: once, or once an arm."},
	{0},
};

const struct option validity_options[] = {
	{"require-output", "REGEX", option_patterns, FIELD(output.required), "The program must print this."},
	{"reject-output", "REGEX", option_patterns, FIELD(output.rejected),
         "The program must not print this."},
	{"ignore-exit-code", NULL, option_flag, FIELD(ignores_exit_code),
         "Accept an exit status other than 0."},
	{"allow", "CODES", option_allow, FIELD(demands.allowed),
         "Findings about the host or the window that are to be mere notes, such as focus_lost,black_frames.",
         OPTION_CHOICES(allowable_codes)},
	{0},
};

const struct option launch_options[] = {
	{"headless", NULL, option_flag, FIELD(headless),
         "Run on a private Xvfb that framelab starts and stops."},
	{"screen", "WxH", option_screen, FIELD(screen),
         "The size of that Xvfb's screen; by default 1920x1080."},
	{"shell", NULL, option_flag, FIELD(through_shell), "Run the command line with /bin/sh."},
	{"timeout", "T", option_duration, FIELD(timeout_ns),
         "The deadline for one run; the whole process tree is ended.", .min = 1},
	{0},
};

const struct option web_options[] = {
	{"browser", "PATH", option_text, FIELD(page.browser), "By default Chromium or Chrome from PATH."},
	{"browser-flag", "FLAG", option_list, FIELD(page.browser_flags),
         "A flag for it; may be repeated. Flags for one arm alone follow its URL."},
	{"ready-js", "EXPR", option_text, FIELD(page.ready_js), "Wait until this is true."},
	{"setup-js", "CODE", option_text, FIELD(page.setup_js),
         "Then run this once, to park the camera or set a knob."},
	{"expect-js", "EXPR", option_text, FIELD(page.expect_js),
         "Then this must be true, to prove that the right build is loaded."},
	{"frame-js", "CODE", option_text, FIELD(page.frame_js),
         "Before each frame: a function of its index from 0, or code that has it as `frame`."},
	{"stats-js", "EXPR", option_text, FIELD(page.stats_js),
         "A number or an object of numbers, read about once a second as counters."},
	{0},
};

const struct option remote_options[] = {
	{"via", "COMMAND", option_list, FIELD(remote.vias),
         "Run through this command, such as 'ssh vm', which gets `framelab agent` appended. In a comparison, "
         "these three are given once, or once an arm; '' is none."},
	{"via-socket", "PATH", option_list, FIELD(remote.sockets),
         "Run through the agent behind this Unix socket."},
	{"beside", "COMMAND", option_list, FIELD(remote.besides),
         "Start this render server or VM for each run, and follow the frames into it."},
	{"beside-ready", "REGEX", option_pattern, FIELD(remote.beside_ready),
         "It is ready when it prints this; by default, when it listens on a socket."},
	{"no-beside-probes", NULL, option_flag, FIELD(remote.is_unprobed),
         "Only count its processes, which costs the frames nothing."},
	{"frames-from", "FILE", option_text, FIELD(frames_from),
         "Take the frames from this log of another tool, which the command leaves."},
	{0},
};
