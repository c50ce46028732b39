#include "analyze/host/host_checks.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "base/units.h"

/* Others disturb from this many cores on, or this share of all cores if that is more. */
#define BUSY_CORES 0.25
#define BUSY_SHARE 0.10
/* A burst is twice that. Bursts count if they last this long, and this share of the run. */
#define MIN_BURST_NS 1e9
#define MIN_BURST_SHARE 0.10
/* The kernel counts in steps of 10 ms on each core, so less than this may be rounding. */
#define ROUNDING_NS 80e6
#define ROUNDING_A_CORE_NS 2e6
/* This share is of the CPU time that the machine wanted. */
#define STEAL_SHARE 0.10
#define QUOTA_WAIT_SHARE 0.02
/* An idle host with swap moves a memory page now and then. */
#define SWAP_BYTES_A_SECOND (1.0 * MEBIBYTE)
/*
 * The device's gauge and the engines' counters do not agree closely. In lockstep, the other arm is the other
 * work.
 */
#define SHARED_GPU_LOAD 0.3
#define NEVER_PARKED 0.95
#define LOW_DISK_BYTES (512.0 * MEBIBYTE)

enum {
	NAMED_OTHERS = 3
};

struct check {
	const struct observations *seen;
	struct period period;
	double cpu_count;
	struct findings *findings;
};

static struct span around(const struct check *check, size_t field)
{
	return samples_around(&check->seen->samples, check->period.from_ns, check->period.to_ns, field);
}

static double length_ns(struct span span)
{
	return span.count > 0 ? (double)(span.items[span.count - 1].time_ns - span.items[0].time_ns) : 0;
}

/*
 * What happened while the program loaded does not count, unless the samples within leave most of the period
 * out.
 */
static struct span during(const struct check *check, size_t field)
{
	struct span inside = span_trim(
		samples_between(&check->seen->samples, check->period.from_ns, check->period.to_ns), field);
	double period_ns = (double)(check->period.to_ns - check->period.from_ns);
	if (inside.count > 1 && length_ns(inside) >= 0.7 * period_ns)
		return inside;
	return around(check, field);
}

/* Workers of one name count as one. */
static char *name_others(const struct observations *seen, double other_ns)
{
	struct usages by_name = {0};
	struct text names = {0};
	for (size_t i = 0; i < seen->others.count; i++)
		usages_get(&by_name, 0, seen->others.items[i].name)->amount += seen->others.items[i].amount;
	usages_sort(&by_name);
	for (size_t i = 0; i < MIN(by_name.count, NAMED_OTHERS) && by_name.items[i].amount >= other_ns / 20;
	     i++)
		text_printf(&names, "%s%s (%s)", i ? ", " : "The busiest: ", by_name.items[i].name,
		            format_rough_duration(by_name.items[i].amount).text);
	usages_finish(&by_name);
	text_add(&names, names.length ? "." : "They were short-lived, or cannot be seen from here.");
	return text_take(&names);
}

/*
 * Reports other processes that use much CPU time on average, or twice as much in bursts that add up to a good
 * part of the run. It does not report one short burst, or an amount that may be the kernel's rounding.
 */
static void check_others(const struct check *check)
{
	struct span span = during(check, FIELD_HOST_OTHER_NS);
	double limit = fmax(BUSY_CORES, BUSY_SHARE * check->cpu_count);
	double cores = span_rate(span, FIELD_HOST_OTHER_NS);
	double other_ns = span_change(span, FIELD_HOST_OTHER_NS);
	double burst_ns = 0;
	for (size_t i = 1; i < span.count; i++) {
		struct span step = {.items = span.items + i - 1, .count = 2};
		burst_ns += span_rate(step, FIELD_HOST_OTHER_NS) >= 2 * limit ? length_ns(step) : 0;
	}
	bool bursts = burst_ns >= fmax(MIN_BURST_NS, MIN_BURST_SHARE * length_ns(span));
	bool is_sustained = cores >= limit && other_ns >= ROUNDING_NS + ROUNDING_A_CORE_NS * check->cpu_count;
	if (!bursts && !is_sustained)
		return;
	AUTO_FREE char *names = name_others(check->seen, other_ns);
	AUTO_FREE char *when = cores >= limit ? string_copy("")
	                                      : string_format(", in bursts of %s in all",
	                                                      format_rough_duration(burst_ns).text);
	finding_hint(
		findings_add(check->findings, FINDING_HOST_BUSY,
	                     "Other processes used %.2f of %.0f cores on average%s, which slows frames. %s",
	                     cores, check->cpu_count, when, names),
		"Stop them, or wait. If one of them works for the program, name it with --also PID.");
}

static void check_steal(const struct check *check)
{
	struct span span = during(check, FIELD_HOST_STEAL_NS);
	double steal_ns = span_change(span, FIELD_HOST_STEAL_NS);
	/*
	 * A nearly idle host wants little, and loses a large share of that to nothing worse than waking up.
	 */
	double share = steal_ns / fmax(steal_ns + span_change(span, FIELD_HOST_BUSY_NS), length_ns(span));
	if (share >= STEAL_SHARE && steal_ns >= ROUNDING_NS)
		finding_hint(findings_add(check->findings, FINDING_STEAL,
		                          "The hypervisor withheld %s of the CPU time that this virtual "
		                          "machine wanted.",
		                          format_percent(share).text),
		             "Use dedicated cores for absolute figures. A comparison in lockstep holds up "
		             "under this.");
}

static void check_swap(const struct check *check)
{
	struct span span = during(check, FIELD_HOST_SWAPPED_BYTES);
	double bytes = span_change(span, FIELD_HOST_SWAPPED_BYTES);
	if (bytes >= SWAP_BYTES_A_SECOND * fmax(length_ns(span) / 1e9, 1))
		finding_hint(findings_add(check->findings, FINDING_SWAPPING,
		                          "The host moved %s to or from swap, and a frame that touches such "
		                          "a page waits.",
		                          format_bytes(bytes).text),
		             "Free some memory.");
}

static void check_throttling(const struct check *check)
{
	struct strings causes = {0};
	double events = span_change(around(check, FIELD_HOST_THROTTLE_EVENTS), FIELD_HOST_THROTTLE_EVENTS);
	double waiting = span_rate(during(check, FIELD_HOST_QUOTA_WAIT_NS), FIELD_HOST_QUOTA_WAIT_NS);
	AUTO_FREE char *reasons = strings_join(&check->seen->gpu.throttle_reasons, ", ");
	if (events > 0)
		strings_add(&causes, "the CPU reached its thermal limit");
	if (span_max(around(check, FIELD_HOST_COOLING), FIELD_HOST_COOLING) > 0)
		strings_add(&causes, "the kernel slowed the CPU to cool it");
	if (span_max(during(check, FIELD_GPU_THROTTLED), FIELD_GPU_THROTTLED) > 0)
		strings_add_owned(&causes, string_format("the GPU lowered its clocks (%s)", reasons));
	bool is_hot = causes.count > 0;
	if (waiting >= QUOTA_WAIT_SHARE)
		strings_add(&causes, "the control group ran out of its CPU quota");
	AUTO_FREE char *list = strings_join(&causes, "; ");
	if (causes.count > 0)
		finding_hint(findings_add(check->findings, FINDING_THROTTLED,
		                          "The host ran below its speed: %s.", list),
		             is_hot ? "Let it cool, or fix its clocks at what it can sustain."
		                    : "Raise the container's CPU limit, or give it whole cores.");
	strings_finish(&causes);
}

static double max(const struct check *check, size_t field)
{
	return span_max(during(check, field), field);
}

static void check_states(const struct check *check)
{
	struct findings *findings = check->findings;
	if (max(check, FIELD_HOST_ON_BATTERY) > 0)
		finding_hint(
			findings_add(findings, FINDING_ON_BATTERY,
		                     "The host ran on its battery, where firmware lowers the power limits."),
			"Plug it in.");
	if (max(check, FIELD_DISPLAY_OFF) > 0)
		finding_hint(
			findings_add(
				findings, FINDING_DISPLAY_OFF,
				"The display was off or blanked, and drivers then present at another rate."),
			"Wake it and keep it on, for example with `xset s off -dpms`; or use --headless.");
	if (max(check, FIELD_OTHER_FRAMELAB_PID) > 0)
		finding_hint(findings_add(findings, FINDING_OVERLAPPING_RUN,
		                          "Another framelab (process %.0f) was measuring on this host at the "
		                          "same time.",
		                          max(check, FIELD_OTHER_FRAMELAB_PID)),
		             "Run one at a time, for example under flock(1).");
}

/*
 * With DRM, the work of others is the device's load less the program's own. This does not report a small
 * difference, a program whose own GPU time is unknown, or a run that was parked while another arm drew.
 */
static void check_gpu_load(const struct check *check)
{
	struct span span = during(check, FIELD_GPU_BUSY_NS);
	double others = span_mean(span, FIELD_GPU_UTILIZATION) - span_rate(span, FIELD_GPU_BUSY_NS);
	if (others >= SHARED_GPU_LOAD && span_change(span, FIELD_GPU_BUSY_NS) > 0 &&
	    span_rate(span, FIELD_RUNNING_NS) > NEVER_PARKED)
		finding_hint(findings_add(check->findings, FINDING_GPU_SHARED,
		                          "The GPU was busy with other work about %.0f%% of the time. Its "
		                          "load and power include that.",
		                          others * 100),
		             "Stop whatever else draws. If it is the compositor, name it with --also PID.");
}

static void add_notes(const struct check *check)
{
	const struct observations *seen = check->seen;
	struct span all = {.items = seen->samples.items, .count = seen->samples.count};
	double free_bytes = span_min(all, FIELD_HOST_FREE_DISK_BYTES);
	if (free_bytes < LOW_DISK_BYTES)
		finding_hint(
			findings_add(check->findings, FINDING_LOW_DISK,
		                     "Only %s of disk space is free, which results and shader caches need.",
		                     format_bytes(free_bytes).text),
			"Free some, or choose another place with -o.");
	/* With an energy preference beside it, "powersave" is only the name of the usual governor. */
	if (string_equal(seen->governor, "powersave") ||
	    (seen->governor && string_ends_with(seen->governor, "(power)")))
		finding_hint(findings_add(check->findings, FINDING_POWER_SAVING,
		                          "The CPU governor is %s, which holds the clock down.",
		                          seen->governor),
		             "For example: sudo cpupower frequency-set -g performance");
	if (seen->gpu.others_compute && seen->gpu.others.count > 0) {
		struct text names = {0};
		for (size_t i = 0; i < MIN(seen->gpu.others.count, NAMED_OTHERS); i++)
			text_printf(&names, "%s%s", i ? ", " : "", seen->gpu.others.items[i].name);
		finding_hint(
			findings_add(
				check->findings, FINDING_GPU_SHARED,
				"Other processes were on the GPU (%s), at least one to compute. Its load and "
				"power include theirs.",
				text_string(&names)),
			"Stop them if they are at work.");
		text_finish(&names);
	}
}

void host_checks(const struct observations *seen, struct period period, int64_t cpu_count,
                 struct findings *findings)
{
	struct check check = {
		.seen = seen, .period = period, .cpu_count = (double)MAX(cpu_count, 1), .findings = findings};
	check_others(&check);
	check_steal(&check);
	check_swap(&check);
	check_throttling(&check);
	check_states(&check);
	check_gpu_load(&check);
	add_notes(&check);
}
