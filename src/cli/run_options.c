#include "cli/run_options.h"

#include <string.h>

#include "base/memory.h"

#define FIELD(member) offsetof(struct run_options, member)

enum {
	LARGEST_SCREEN_SIDE = 16384
};

struct run_options run_options_default(void)
{
	return (struct run_options){
		.hang_timeout_ns = 10 * SECOND_NS, .metric = METRIC_DEFAULT, .screen = {1920, 1080}};
}

bool option_warmup(const struct option *option, const char *value, void *field, struct error *error)
{
	struct length *length = field;
	length->has_warmup = true;
	return option_count(option, value, &length->warmup_frames, error);
}

static bool option_metric(const struct option *option, const char *value, void *field, struct error *error)
{
	return metric_check_name(value, error) && option_text(option, value, field, error);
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

const struct option launch_options[] = {
	{"headless", NULL, option_flag, FIELD(headless),
         "Run on a private Xvfb that framelab starts and stops."},
	{"screen", "WxH", option_screen, FIELD(screen),
         "The size of that Xvfb's screen; by default 1920x1080."},
	{"shell", NULL, option_flag, FIELD(through_shell), "Run the command line with /bin/sh."},
	{"timeout", "T", option_duration, FIELD(timeout_ns),
         "The deadline for one run; the whole process tree is ended.", .least = 1},
	{"hang-timeout", "T", option_duration, FIELD(hang_timeout_ns),
         "How long the program may go without a frame, once it has drawn one; by default 10s. 0 turns this "
         "off."},
	{"ignore-exit-code", NULL, option_flag, FIELD(ignores_exit_code),
         "Accept an exit status other than 0."},
	{0},
};

const struct option length_options[] = {
	{"frames", "N", option_count, FIELD(length.frames), "End a run after N measured frames.", .least = 1},
	{"duration", "T", option_duration, FIELD(length.duration_ns),
         "End a run after measuring for T, such as 500ms, 5s or 2m.", .least = 1},
	{"warmup-frames", "N", option_warmup, FIELD(length),
         "Frames before the measured ones. By default the start of the steady state is detected."},
	{"frame-on", "CALL", option_choice, FIELD(frame_on),
         "What ends a frame: present (the default), or for programs that never present, finish, flush or "
         "submit.",
         OPTION_CHOICES(frame_on_names)},
	{"stream", "WHICH", option_text, FIELD(stream),
         "The window to measure: a stream's number, API (glx, egl, vulkan), size (640x480) or executable's "
         "name. By "
         "default the one with most frames."},
	{"metric", "NAME", option_metric, FIELD(metric),
         "The figure that matters; by default " METRIC_DEFAULT
         ". With process/wall_ns, a command needs no frames."},
	{0},
};
