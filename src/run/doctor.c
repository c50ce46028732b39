#include "run/doctor.h"

#include <dlfcn.h>
#include <math.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <xcb/damage.h>
#include <xcb/res.h>

#include "analyze/host/host_checks.h"
#include "analyze/host/sample_metrics.h"
#include "analyze/host/setup_checks.h"
#include "base/interrupt.h"
#include "base/memory.h"
#include "base/words.h"
#include "host/machine.h"
#include "host/perf/perf.h"
#include "host/perf/tracefs.h"
#include "host/sampler.h"
#include "host/sources/gauges.h"
#include "host/x11/display_facts.h"
#include "process/display.h"
#include "process/executable.h"
#include "process/installation.h"

/* `why` is NULL if the probe works. */
static void add_probe(struct doctor *doctor, const char *name, const char *provides, const struct error *why)
{
	*ARRAY_APPEND(doctor->probes, doctor->probe_count) = (struct probe){
		.name = string_copy(name),
		.provides = string_copy(provides),
		.works = !why,
		.reason = why ? string_copy(why->message) : NULL,
		.hint = why ? string_copy(why->hint) : NULL,
	};
}

static void probe_library(struct doctor *doctor, const char *name, const char *library, const char *package)
{
	struct error why;
	AUTO_FREE char *provides = string_format("frames of %s programs", name);
	AUTO_FREE char *hooks = installation_file("libframelab-hooks.so", &why);
	if (!hooks) {
		add_probe(doctor, name, provides, &why);
		return;
	}
	/* The library is left open, because graphics libraries do not unload cleanly. */
	void *loaded = dlopen(library, RTLD_LAZY | RTLD_LOCAL);
	if (!loaded) {
		error_set(&why, ERROR_SYSTEM, "there is no %s", library);
		error_hint(&why, "unless the program brings its own, install %s", package);
	}
	add_probe(doctor, name, provides, loaded ? NULL : &why);
}

static void probe_displays(struct doctor *doctor, const struct x11 *x11, bool is_headless)
{
	struct error why;
	bool has_server = display_is_installed(DISPLAY_SERVER_AUTO, &why);
	add_probe(doctor, "headless", "--headless", has_server ? NULL : &why);
	bool can_watch = false;
	if (is_headless)
		can_watch = has_server;
	else if (x11->connection)
		can_watch = x11_has(x11, &xcb_damage_id) && x11_has(x11, &xcb_res_id);
	error_set(&why, ERROR_SYSTEM,
	          x11->connection ? "the X server lacks DAMAGE or X-Resource" : "there is no X display");
	error_hint(&why,
	           "set DISPLAY, or use --headless; under Wayland, only Xwayland's windows can be watched");
	add_probe(doctor, "window", "watch, --watch-window, hidden and black windows",
	          can_watch ? NULL : &why);
}

/* These drivers count GPU time only on request. */
static void probe_mali(struct doctor *doctor, const char *root)
{
	struct gauges switches = {0};
	struct error why;
	if (gauges_add(&switches, root, "sys/bus/platform/drivers/{panfrost,panthor}/*/profiling")) {
		error_set(&why, ERROR_SYSTEM, "profiling is switched off");
		error_hint(&why, "as root: echo %d >%s", strstr(switches.items->path, "panthor") ? 3 : 1,
		           switches.items->path);
		add_probe(doctor, "mali", "engine time on Mali GPUs",
		          gauges_max(&switches) > 0 ? NULL : &why);
	}
	gauges_finish(&switches);
}

static void probe_markers(struct doctor *doctor)
{
	struct tracefs tracefs;
	struct error why;
	bool works = tracefs_init(&tracefs, &why);
	add_probe(doctor, "markers", "--with markers", works ? NULL : &why);
	tracefs_finish(&tracefs);
}

static void probe_perf(struct doctor *doctor)
{
	static const char *const names[PERF_SOURCE_COUNT][2] = {
		{"stacks", "--with stacks"},
		{"thread states", "--with sched: states in the trace"},
		{"wait stacks", "--with sched: where threads block"},
		{"wakers", "--with sched: who woke whom"}};
	for (enum perf_source source = 0; source < PERF_SOURCE_COUNT; source++) {
		struct perf perf = {0};
		struct error why;
		bool works = perf_open(&perf, source, &why);
		add_probe(doctor, names[source][0], names[source][1], works ? NULL : &why);
		perf_finish(&perf);
	}
}

static void sample_for(struct sampler *sampler, int64_t duration_ns, const struct x11 *x11, bool is_local)
{
	int64_t end_ns = monotonic_ns() + duration_ns;
	for (enum sample_occasion occasion = SAMPLE_MILESTONE;;) {
		double *is_off = &sampler_take(sampler, occasion)->values[FIELD_DISPLAY_OFF];
		double sampled_off = is_local ? *is_off : NAN;
		double reported_off = NAN;
		if (x11_answers(x11))
			reported_off = display_is_off(x11);
		*is_off = fmax(sampled_off, reported_off);
		if (occasion == SAMPLE_LAST)
			return;
		int64_t wait_ns = MAX(MIN(sampler->next_ns, end_ns) - monotonic_ns(), 0);
		struct pollfd interrupt = {.fd = interrupt_descriptor(), .events = POLLIN};
		poll(&interrupt, 1, (int)(wait_ns / MILLISECOND_NS) + 1);
		bool is_last = monotonic_ns() >= end_ns || interrupt_count();
		occasion = is_last ? SAMPLE_LAST : SAMPLE_ROUTINE;
	}
}

static void check_layers(const struct strings *environment, struct findings *findings)
{
	static const char *const lists[] = {"VK_INSTANCE_LAYERS", "VK_LOADER_LAYERS_ENABLE"};
	const char *layer = NULL;
	for (size_t i = 0; i < ARRAY_LENGTH(lists); i++) {
		const char *value = environment_get(environment, lists[i]);
		if (value && strstr(value, "validation"))
			layer = "The Vulkan validation layer";
	}
	setup_check_debugging(layer, environment, findings);
}

void doctor_check_host(int64_t duration_ns, bool is_headless, struct doctor *doctor)
{
	struct observations seen = {0};
	struct strings environment = {0};
	struct x11 x11 = {0};
	struct sampler sampler;
	struct error whys[SOURCE_COUNT];
	*doctor = (struct doctor){0};
	machine_identify(&doctor->host);
	environment_inherit(&environment);
	struct display_facts display = {.kind = DISPLAY_HEADLESS};
	if (!is_headless) {
		x11_connect(&x11, environment_get(&environment, "DISPLAY"), NULL);
		display = display_facts_find(&environment, &x11);
	}
	doctor->display = display.kind;
	probe_library(doctor, "GLX", "libGLX.so.0", "libglx0");
	probe_library(doctor, "EGL", "libEGL.so.1", "libegl1");
	probe_library(doctor, "Vulkan", "libvulkan.so.1", "libvulkan1");
	probe_displays(doctor, &x11, is_headless);

	sampler_init(&sampler, &(struct sampling){.folder = ".", .takes_any_gpu = true, .seen = &seen}, 0,
	             whys);
	for (size_t i = 0; i < SOURCE_COUNT; i++)
		add_probe(doctor, sample_sources[i]->name, sample_sources[i]->provides,
		          sampler.states[i] ? NULL : &whys[i]);
	probe_mali(doctor, sampler.sampling.root);
	probe_markers(doctor);
	probe_perf(doctor);
	sample_for(&sampler, duration_ns, &x11, display.kind == DISPLAY_LOCAL);
	struct period period = {.from_ns = seen.samples.items[0].time_ns,
	                        .to_ns = seen.samples.items[seen.samples.count - 1].time_ns};
	sample_metrics(&seen, period, NULL, false, &doctor->metrics);
	host_checks(&seen, period, doctor->host.cpu_count, &doctor->findings);
	setup_check_remote(display.remote_reason, &doctor->findings);
	check_layers(&environment, &doctor->findings);
	doctor->governor = string_copy(seen.governor);

	sampler_finish(&sampler);
	observations_finish(&seen);
	display_facts_finish(&display);
	x11_disconnect(&x11);
	strings_finish(&environment);
}
