#include "inject/calls/gl_work.h"

#include "inject/calls/gl_queries.h"

enum {
	KNOWN_LISTS = 1 << 14,
	HALF_FLOAT_OES = 0x8D61
};

/* A display list's draws count when it is called. */
static struct list {
	uint32_t name;
	uint64_t draws, vertices;
} lists[KNOWN_LISTS];

static THREAD_LOCAL struct {
	const void *context;
	struct list *list; /* that is being made */
	uint64_t vertices; /* since glBegin */
	uint32_t framebuffer, list_base;
	bool runs_list; /* while it is being made */
	bool is_in_pass, is_in_primitive;
	bool skips_primitive; /* the experiment may be switched between its glBegin and its glEnd */
} thread;

void gl_work_switch_context(const void *context)
{
	if (context)
		gl_state_note_thread();
	/* Even the same address can be a new context. */
	gl_state_forget(GROUP_ALL);
	thread.is_in_pass = thread.is_in_pass && context == thread.context;
	gl_scissor_switch_context(context);
	thread.context = context;
	gl_timer_switch_context(context);
}

void framelab_calls_end_frame(void)
{
	thread.is_in_pass = false;
	if (passes_are_followed() && !thread.list) {
		gl_passes_leave_target();
		gl_inspect_collect();
	}
	if (tally_probing->probes & WIRE_PROBE_GPU && !thread.list)
		gl_timer_stop();
}

void gl_work_fill(void)
{
	if (thread.list || thread.is_in_primitive)
		return;
	if (!thread.is_in_pass) {
		calls_count(WIRE_PASSES, 1, 0);
		if (tally_probing->probes & WIRE_PROBE_GPU)
			gl_timer_start();
	}
	thread.is_in_pass = true;
	gl_scissor_apply();
}

static void count_draws(uint64_t draws, uint64_t vertices)
{
	if (!thread.list) {
		calls_count(WIRE_DRAWS, draws, vertices);
		return;
	}
	thread.list->draws += draws;
	thread.list->vertices += vertices;
}

void gl_work_draw(struct call *call, int64_t draws, int64_t vertices, int64_t instances)
{
	struct gpu_work work = {.count = (uint64_t)draws,
	                        .elements = vertices > 0 ? (uint64_t)vertices : 0,
	                        .instances = instances > 0 ? (uint64_t)instances : 0,
	                        .has_size = vertices >= 0};
	call->is_skipped |= calls_try(WIRE_NO_DRAWS);
	if (call->is_skipped || draws <= 0)
		return;
	gl_work_fill();
	if (passes_are_followed() && !thread.is_in_primitive)
		gl_passes_draw(call, work);
	if (!call->is_skipped)
		count_draws(work.count, work.elements * work.instances);
}

int64_t gl_work_sum(const int *counts, int64_t draws)
{
	int64_t sum = 0;
	for (int64_t i = 0; counts && i < draws; i++)
		sum += counts[i];
	return sum;
}

void gl_work_dispatch(struct call *call, int64_t workgroups)
{
	call->is_skipped |= calls_try(WIRE_NO_DRAWS);
	if (tally_probing->probes & WIRE_PROBE_GPU)
		gl_timer_start();
	if (passes_are_followed() && !call->is_skipped)
		gl_passes_dispatch(call,
		                   (struct gpu_work){.count = 1,
		                                     .elements = workgroups > 0 ? (uint64_t)workgroups : 0,
		                                     .instances = 1,
		                                     .has_size = workgroups >= 0});
	calls_count(WIRE_DISPATCHES, !call->is_skipped, 0);
}

void gl_work_bind_framebuffer(struct call *call, uint32_t target, uint32_t framebuffer)
{
	gl_state_bind_framebuffer(call, target, framebuffer);
	if (target == GL_READ_FRAMEBUFFER)
		return;
	thread.is_in_pass = thread.is_in_pass && framebuffer == thread.framebuffer;
	thread.framebuffer = framebuffer;
}

void gl_work_enable(struct call *call, uint32_t capability, bool is_on)
{
	if (capability == GL_SCISSOR_TEST)
		gl_scissor_set_test(call, is_on);
	gl_state_enable(call, capability, is_on);
}

void gl_work_restore_state(void)
{
	gl_scissor_release();
	gl_state_forget(GROUP_ALL);
}

void gl_work_begin(struct call *call)
{
	call->is_skipped = calls_try(WIRE_NO_DRAWS);
	if (!call->is_skipped)
		gl_work_fill();
	if (passes_are_followed() && !call->is_skipped)
		gl_passes_draw(call, (struct gpu_work){.count = 1, .instances = 1, .has_size = true});
	thread.skips_primitive = call->is_skipped;
	thread.is_in_primitive = true;
	thread.vertices = 0;
}

static bool skips_vertex(void)
{
	if (thread.skips_primitive)
		return true;
	return calls_try(WIRE_ONE_TRIANGLE) && thread.vertices >= FEWEST_VERTICES;
}

void gl_work_vertex(struct call *call)
{
	call->is_skipped = thread.is_in_primitive && skips_vertex();
	thread.vertices += !call->is_skipped;
}

void gl_work_end(struct call *call)
{
	call->is_skipped = thread.skips_primitive;
	count_draws(!call->is_skipped, thread.vertices);
	if (passes_are_followed() && !call->is_skipped)
		gl_passes_add_vertices(thread.vertices);
	thread.is_in_primitive = false;
}

void gl_work_new_list(uint32_t list, uint32_t mode)
{
	/* What an experiment does to the calls in a list would outlast its block. */
	if (calls_switch(tally_probing->experiments & ~(uint32_t)WIRE_SKIPS))
		calls_linger(WIRE_LINGERS_IN_LISTS);
	thread.runs_list = mode == GL_COMPILE_AND_EXECUTE;
	thread.list = &lists[list % KNOWN_LISTS];
	*thread.list = (struct list){.name = list};
	gl_state_set_listing(true);
}

void gl_work_end_list(void)
{
	if (thread.list && thread.runs_list)
		calls_count(WIRE_DRAWS, thread.list->draws, thread.list->vertices);
	thread.list = NULL;
	gl_state_set_listing(false);
}

static void add_list(uint32_t list, struct gpu_work *work)
{
	const struct list *known = &lists[list % KNOWN_LISTS];
	if ((known->name != list || known->draws > 0) && calls_switch(WIRE_ONE_TRIANGLE | WIRE_NO_DRAWS))
		calls_linger(WIRE_LINGERS_IN_LISTS);
	if (known->name == list) {
		work->count += known->draws;
		work->elements += known->vertices;
	}
}

static void run_lists(struct call *call, struct gpu_work work)
{
	gl_work_fill();
	if (passes_are_followed() && work.count > 0 && !thread.is_in_primitive)
		gl_passes_draw(call, work);
	if (!call->is_skipped)
		count_draws(work.count, work.elements);
	gl_state_forget(GROUP_ALL);
}

void gl_work_call_list(struct call *call, uint32_t list)
{
	struct gpu_work work = {.instances = 1, .has_size = true};
	add_list(list, &work);
	run_lists(call, work);
}

void gl_work_list_base(uint32_t base)
{
	thread.list_base = base;
}

static uint32_t list_at(const void *names, uint32_t type, int64_t index)
{
	uint32_t name = 0;
	switch (type) {
	case GL_BYTE:
		return (uint32_t)((const int8_t *)names)[index];
	case GL_UNSIGNED_BYTE:
		return ((const uint8_t *)names)[index];
	case GL_SHORT:
		return (uint32_t)((const int16_t *)names)[index];
	case GL_UNSIGNED_SHORT:
		return ((const uint16_t *)names)[index];
	case GL_FLOAT:
		return (uint32_t)(int64_t)((const float *)names)[index];
	case GL_INT:
	case GL_UNSIGNED_INT:
		return ((const uint32_t *)names)[index];
	default:
		for (int64_t i = 0, bytes = 2 + (int64_t)type - GL_2_BYTES; i < bytes; i++)
			name = name << 8 | ((const uint8_t *)names)[index * bytes + i];
		return name;
	}
}

void gl_work_call_lists(struct call *call, int64_t count, uint32_t type, const void *names)
{
	struct gpu_work work = {.instances = 1, .has_size = true};
	if (!names || count <= 0 || type < GL_BYTE || type > GL_4_BYTES)
		return;
	for (int64_t i = 0; i < count; i++)
		add_list(thread.list_base + list_at(names, type, i), &work);
	run_lists(call, work);
}

void gl_work_upload(const void *data, int64_t bytes)
{
	calls_count(WIRE_UPLOADS, data && bytes > 0, (uint64_t)bytes);
}

static int64_t channels_of(uint32_t format)
{
	switch (format) {
	case GL_RGBA:
	case GL_BGRA:
	case GL_RGBA_INTEGER:
	case GL_BGRA_INTEGER:
		return 4;
	case GL_RGB:
	case GL_BGR:
	case GL_RGB_INTEGER:
	case GL_BGR_INTEGER:
		return 3;
	case GL_RG:
	case GL_RG_INTEGER:
	case GL_LUMINANCE_ALPHA:
		return 2;
	default:
		return 1;
	}
}

int64_t gl_work_pixel_bytes(uint32_t format, uint32_t type)
{
	switch (type) {
	case GL_BYTE:
	case GL_UNSIGNED_BYTE:
		return channels_of(format);
	case GL_SHORT:
	case GL_UNSIGNED_SHORT:
	case GL_HALF_FLOAT:
	case HALF_FLOAT_OES:
		return 2 * channels_of(format);
	case GL_INT:
	case GL_UNSIGNED_INT:
	case GL_FLOAT:
		return 4 * channels_of(format);
	case GL_UNSIGNED_BYTE_3_3_2:
	case GL_UNSIGNED_BYTE_2_3_3_REV:
		return 1;
	case GL_UNSIGNED_SHORT_5_6_5:
	case GL_UNSIGNED_SHORT_5_6_5_REV:
	case GL_UNSIGNED_SHORT_4_4_4_4:
	case GL_UNSIGNED_SHORT_4_4_4_4_REV:
	case GL_UNSIGNED_SHORT_5_5_5_1:
	case GL_UNSIGNED_SHORT_1_5_5_5_REV:
		return 2;
	default:
		return type == GL_FLOAT_32_UNSIGNED_INT_24_8_REV ? 8 : 4;
	}
}

uint64_t gl_work_count_names(const uint32_t *names, int64_t count)
{
	uint64_t named = 0;
	for (int64_t i = 0; names && i < count; i++)
		named += names[i] != 0;
	return named;
}

bool gl_work_is_in_primitive(void)
{
	return thread.is_in_primitive;
}
