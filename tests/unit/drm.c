/* Each DRM driver, as a made-up tree of /proc and /sys. */
#include <stdio.h>
#include <unistd.h>

#include "analyze/host/host_checks.h"
#include "base/file.h"
#include "base/units.h"
#include "base/writing.h"
#include "host/sources/source.h"
#include "unit.h"

#define PCI "drm-pdev:\t0000:03:00.0\n"

struct machine {
	char root[32];
	struct observations seen;
	struct sampling sampling;
	void *source;
};

__attribute__((format(printf, 3, 4))) static void put(const struct machine *machine, const char *name,
                                                      const char *format, ...)
{
	struct error error;
	va_list arguments;
	AUTO_FREE char *path = path_join(machine->root, name);
	AUTO_FREE char *folder = path_parent(path);
	assert_true(folder_make_with_parents(folder, &error));
	FILE *file = fopen(path, "we");
	va_start(arguments, format);
	vfprintf(file, format, arguments);
	va_end(arguments);
	fclose(file);
}

static void open_node(const struct machine *machine, int pid, int fd, const char *node)
{
	AUTO_FREE char *link = string_format("%s/%d/fd/%d", machine->root, pid, fd);
	AUTO_FREE char *folder = path_parent(link);
	assert_true(folder_make_with_parents(folder, &(struct error){0}));
	assert_int_equal(symlink(node, link), 0);
}

static int set_up(void **state)
{
	static pid_t pids[] = {10, 11};
	struct machine *machine = memory_zeroed(1, sizeof(*machine));
	snprintf(machine->root, sizeof(machine->root), "/tmp/framelab-drm-XXXXXX");
	assert_non_null(mkdtemp(machine->root));
	machine->sampling = (struct sampling){machine->root,       machine->root,     .seen = &machine->seen,
	                                      .is_thorough = true, .elapsed_ns = 1e9, .measured = {pids, 2}};
	*ARRAY_APPEND(machine->seen.processes, machine->seen.process_count) = (struct process_usage){10};
	put(machine, "sys/class/drm/renderD128/dev", "226:128\n");
	open_node(machine, 10, 5, "/dev/dri/renderD128");
	machine->source = drm_source.open(&machine->sampling, &(struct error){0});
	*state = machine;
	return machine->source ? 0 : 1;
}

static int tear_down(void **state)
{
	struct machine *machine = *state;
	drm_source.close(machine->source);
	observations_finish(&machine->seen);
	path_remove(machine->root, &(struct error){0});
	free(machine);
	return 0;
}

static const double *take(struct machine *machine)
{
	struct sample *sample =
		samples_add(&machine->seen.samples, (int64_t)machine->seen.samples.count * SECOND_NS);
	sample->values[FIELD_RUNNING_NS] = (double)sample->time_ns;
	drm_source.read(machine->source, &machine->sampling, sample);
	return sample->values;
}

/* Takes a sample after each text. Returns the last one's values. */
static const double *take_each(struct machine *machine, const char *driver, const char *const *texts)
{
	const double *values = NULL;
	for (; *texts; texts++) {
		put(machine, "10/fdinfo/5", "pos:\t0\ndrm-driver:\t%s\ndrm-client-id:\t7\n%s", driver,
		    *texts);
		values = take(machine);
	}
	return values;
}

#define TAKE_EACH(driver, ...) take_each(*state, driver, (const char *const[]){__VA_ARGS__, NULL})
#define DEVICE "sys/class/drm/renderD128/device/"

TEST(amdgpu)
{
	put(*state, DEVICE "gpu_busy_percent", "83\n");
	put(*state, DEVICE "mem_info_vram_used", "1073741824\n");
	put(*state, DEVICE "hwmon/hwmon3/power1_average", "120000000\n");
	put(*state, DEVICE "hwmon/hwmon3/freq1_input", "2400000000\n");
	put(*state, DEVICE "hwmon/hwmon3/temp1_input", "61000\n");
	put(*state, DEVICE "hwmon/hwmon3/temp1_crit", "100000\n");
	const char *memory =
		PCI "drm-memory-vram:\t2048 KiB\ndrm-resident-vram:\t2048 KiB\ndrm-resident-gtt:\t1 MiB\n";
	AUTO_FREE char *busy =
		string_format("%sdrm-engine-gfx:\t600000000 ns\ndrm-engine-compute:\t100000000 ns\n", memory);
	const double *values = TAKE_EACH("amdgpu", memory, busy, busy);
	assert_near(values[FIELD_GPU_PROCESS_MEMORY_BYTES], 3 << 20);
	assert_near(values[FIELD_GPU_UTILIZATION], 0.83);
	assert_near(values[FIELD_GPU_MEMORY_BYTES], 1 << 30);
	assert_near(values[FIELD_GPU_ENERGY_J], 240);
	assert_near(values[FIELD_GPU_CLOCK_HZ], 2.4e9);
	assert_near(values[FIELD_GPU_TEMPERATURE_C], 61);
	assert_near(values[FIELD_GPU_THROTTLED], 0);
	const struct usages *engines = &((struct machine *)*state)->seen.processes->engines;
	assert_string_equal(engines->items[1].name, "compute");
	assert_near(engines->items[1].amount, 1e8);
	put(*state, DEVICE "hwmon/hwmon3/temp1_input", "100000\n");
	assert_near(take(*state)[FIELD_GPU_THROTTLED], 1);
}

TEST(i915_with_capacities_and_counters_that_step_back)
{
	put(*state, DEVICE "drm/card0/gt_act_freq_mhz", "1300\n");
	put(*state, DEVICE "drm/card0/gt/gt0/throttle_reason_thermal", "1\n");
	const double *values = TAKE_EACH(
		"i915",
		PCI "drm-engine-render:\t1000 ns\ndrm-engine-video:\t0 ns\ndrm-engine-capacity-video:\t2\n",
		PCI "drm-engine-render:\t400001000 ns\ndrm-engine-video:\t600000000 "
		    "ns\ndrm-engine-capacity-video:\t2\n",
		PCI "drm-engine-render:\t300001000 ns\n", PCI "drm-engine-render:\t500001000 ns\n");
	assert_near(values[FIELD_GPU_BUSY_NS], 5e8);
	assert_near(values[FIELD_GPU_UTILIZATION], 0.1);
	assert_near(values[FIELD_GPU_CLOCK_HZ], 1.3e9);
	assert_near(values[FIELD_GPU_THROTTLED], 1);
	assert_true(isnan(values[FIELD_GPU_ENERGY_J]) && isnan(values[FIELD_GPU_PROCESS_MEMORY_BYTES]));
	assert_int_equal(((struct machine *)*state)->seen.processes->engines.count, 2);
}

TEST(xe_has_only_cycles_and_an_energy_counter)
{
	put(*state, DEVICE "tile0/gt0/freq0/act_freq", "2000\n");
	put(*state, DEVICE "hwmon/hwmon2/energy1_input", "5000000\n");
	TAKE_EACH("xe", PCI "drm-total-vram0:\t9 MiB\ndrm-resident-vram0:\t4 "
	                    "MiB\ndrm-cycles-rcs:\t100\ndrm-total-cycles-rcs:\t1000\n");
	put(*state, DEVICE "hwmon/hwmon2/energy1_input", "45000000\n");
	const double *values = TAKE_EACH(
		"xe", PCI "drm-resident-vram0:\t4 MiB\ndrm-cycles-rcs:\t600\ndrm-total-cycles-rcs:\t3000\n");
	assert_near(values[FIELD_GPU_BUSY_NS], 2.5e8);
	assert_near(values[FIELD_GPU_PROCESS_MEMORY_BYTES], 4 << 20);
	assert_near(values[FIELD_GPU_POWER_W], 40);
	assert_near(values[FIELD_GPU_CLOCK_HZ], 2e9);
}

static void check_platform_driver(void **state, const char *driver, const char *engine)
{
	AUTO_FREE char *before =
		string_format("drm-engine-%s:\t5 ns\ndrm-cycles-%s:\t9\ndrm-maxfreq-%s:\t800000000 Hz\n",
	                      engine, engine, engine);
	AUTO_FREE char *after = string_format(
		"drm-engine-%s:\t700000005 ns\ndrm-cycles-%s:\t99\ndrm-resident-memory:\t16 KiB\n", engine,
		engine);
	put(*state, DEVICE "devfreq/gpu/cur_freq", "600000000\n");
	const double *values = TAKE_EACH(driver, before, after);
	assert_near(values[FIELD_GPU_UTILIZATION], 0.7);
	assert_near(values[FIELD_GPU_CLOCK_HZ], 6e8);
	assert_near(values[FIELD_GPU_PROCESS_MEMORY_BYTES], 16384);
	assert_true(string_starts_with(((struct machine *)*state)->seen.gpu.name, driver));
}

TEST(msm)
{
	check_platform_driver(state, "msm", "gpu");
}

TEST(panfrost)
{
	check_platform_driver(state, "panfrost", "fragment");
}

TEST(panthor)
{
	check_platform_driver(state, "panthor", "panthor");
}

TEST(load_that_is_not_the_programs_is_pointed_out)
{
	struct machine *machine = *state;
	for (int percent = 30; percent <= 90; percent += 60) {
		struct findings findings = {0};
		put(machine, DEVICE "gpu_busy_percent", "%d\n", percent);
		int64_t from_ns = (int64_t)machine->seen.samples.count * SECOND_NS;
		for (int i = 0; i < 3; i++) {
			put(machine, "10/fdinfo/5", "drm-driver:\tamdgpu\ndrm-engine-gfx:\t%zu ns\n",
			    (machine->seen.samples.count + 1) * 250000000);
			take(machine);
		}
		host_checks(&machine->seen, (struct period){from_ns, from_ns + 2 * SECOND_NS}, 2, &findings);
		assert_int_equal(findings_find(&findings, FINDING_GPU_SHARED) != NULL, percent == 90);
		findings_finish(&findings);
	}
}

TEST(a_driver_without_times_gives_none)
{
	const double *values =
		TAKE_EACH("panthor", "drm-resident-memory:\t16 KiB\n", "drm-resident-memory:\t16 KiB\n");
	assert_true(isnan(values[FIELD_GPU_BUSY_NS]) && isnan(values[FIELD_GPU_UTILIZATION]));
}

TEST(a_client_counts_once_and_the_working_gpu_is_chosen)
{
	static const char format[] =
		"drm-driver:\t%s\ndrm-pdev:\t%s\ndrm-client-id:\t%d\ndrm-engine-gfx:\t%d ns\n";
	struct machine *machine = *state;
	const double *values = NULL;
	open_node(machine, 10, 6, "/dev/dri/renderD129");
	open_node(machine, 10, 7, "/dev/dri/renderD129");
	open_node(machine, 11, 6, "/dev/dri/renderD129");
	open_node(machine, 11, 8, "/dev/dri/card1");
	for (int second = 1; second <= 3; second++) {
		/* The other GPU's client has the same id. */
		put(machine, "10/fdinfo/5", format, "i915", "0000:00:02.0", 7, second * 1000);
		put(machine, "10/fdinfo/6", format, "amdgpu", "0000:03:00.0", 7, second * 100000);
		put(machine, "10/fdinfo/7", format, "amdgpu", "0000:03:00.0", 7, second * 100000);
		put(machine, "11/fdinfo/6", format, "amdgpu", "0000:03:00.0", 7, second * 100000);
		put(machine, "11/fdinfo/8", format, "amdgpu", "0000:03:00.0", 8, second * 20000);
		values = take(machine);
	}
	assert_string_equal(machine->seen.gpu.name, "amdgpu 0000:03:00.0");
	assert_near(values[FIELD_GPU_BUSY_NS], 240000);
}

#define ON_MACHINE(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		ON_MACHINE(amdgpu),
		ON_MACHINE(i915_with_capacities_and_counters_that_step_back),
		ON_MACHINE(xe_has_only_cycles_and_an_energy_counter),
		ON_MACHINE(msm),
		ON_MACHINE(panfrost),
		ON_MACHINE(panthor),
		ON_MACHINE(load_that_is_not_the_programs_is_pointed_out),
		ON_MACHINE(a_driver_without_times_gives_none),
		ON_MACHINE(a_client_counts_once_and_the_working_gpu_is_chosen),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
