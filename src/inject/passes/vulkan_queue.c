#include "inject/passes/vulkan_queue.h"

#include <stdlib.h>
#include <string.h>

#include "inject/calls/exports.h"
#include "inject/passes/vulkan_thumbnail.h"

/* What to do with a query's result. */
struct awaited {
	struct query query;
	uint32_t submits; /* of its chunk */
	enum event_kind kind;
	struct mark mark;
	struct wire_note *note;
	const struct thumbnail_copy *thumbnail;
	uint32_t inspected_pass;
};

struct pending {
	struct pending *next;
	int64_t asked_ns;
	struct {
		struct awaited *items;
		size_t count, capacity;
	} awaited;
};

struct vulkan_queue {
	struct vulkan_queue *next;
	struct vulkan_device *device;
	const void *handle;
	struct groups groups;
	struct spans spans;
	struct pending *first, *last;

	/* The pass under way, which cannot go on into another submit. */
	struct queue_pass {
		const struct site *site; /* NULL outside one */
		const struct pass *pass; /* NULL until it has a name */
		size_t first_awaited;
		bool is_timed, has_unstamped_work;
		uint32_t inspected; /* its number, or 0 */
	} current;
};

struct vulkan_queue *vulkan_queue_of(struct vulkan_device *device, const void *handle)
{
	struct vulkan_queue *queue = device->queues;
	while (queue && queue->handle != handle)
		queue = queue->next;
	if (queue)
		return queue;
	queue = calloc(1, sizeof(*queue));
	if (!queue)
		return NULL;
	queue->device = device;
	queue->handle = handle;
	queue->next = device->queues;
	device->queues = queue;
	return queue;
}

struct groups *vulkan_queue_groups(struct vulkan_queue *queue)
{
	return &queue->groups;
}

struct pending *pending_create(void)
{
	struct pending *pending = calloc(1, sizeof(*pending));
	if (pending)
		pending->asked_ns = framelab_now_ns();
	return pending;
}

static struct awaited *await(struct pending *pending, const struct event *event)
{
	if (!event->query.chunk || !ARRAY_RESERVE(pending->awaited, 1))
		return NULL;
	struct awaited *awaited = &pending->awaited.items[pending->awaited.count++];
	*awaited =
		(struct awaited){.query = event->query,
	                         .submits = event->query.chunk->submits,
	                         .kind = event->kind,
	                         .mark = {.epoch = tally_epoch(), .is_inside = event->kind == EVENT_SHADER}};
	event->query.chunk->holders++;
	return awaited;
}

static bool is_compute(const struct site *site)
{
	return site->target->facts.kind == TARGET_COMPUTE;
}

/* The first work names the pass. Later work only teaches which labels can. */
static void name_pass(struct vulkan_queue *queue, enum work_kind kind)
{
	struct queue_pass *current = &queue->current;
	const struct pass *pass = groups_find_pass(&queue->groups, current->site, kind, false);
	if (current->pass || !pass || !pass->subject)
		return;
	current->pass = pass;
	if (passes_are_counted())
		tally_add(pass->subject, 1, current->is_timed);
	if (inspect_frames_left() == 0)
		current->inspected = inspect_add_pass(pass, 0, 0, 0);
}

static void begin_pass(struct vulkan_queue *queue, const struct event *event, struct pending *pending)
{
	if (!event->site)
		return;
	queue->current = (struct queue_pass){.site = event->site, .first_awaited = pending->awaited.count};
	queue->current.is_timed = await(pending, event) != NULL;
	if (is_compute(event->site))
		return;
	groups_change_target(&queue->groups);
	groups_note_target(&queue->groups);
}

static void end_pass(struct vulkan_queue *queue, const struct event *event, struct pending *pending)
{
	struct queue_pass *current = &queue->current;
	if (!current->site)
		return;
	if (!current->pass)
		name_pass(queue, is_compute(current->site) ? WORK_DISPATCH : WORK_FILL);
	bool is_split = !current->has_unstamped_work && pending->awaited.count > current->first_awaited + 1;
	for (size_t i = current->first_awaited; i < pending->awaited.count; i++) {
		struct mark *mark = &pending->awaited.items[i].mark;
		mark->pass = current->pass ? current->pass->subject : 0;
		mark->is_split = is_split;
		if (!is_split || !current->is_timed)
			mark->use = 0;
	}
	await(pending, event);
	current->site = NULL;
}

static void inspect_work(struct vulkan_queue *queue, const struct recording *recording,
                         const struct event *event, struct pending *pending)
{
	struct fields fields;
	fields.length = event->text_length;
	memcpy(fields.bytes, recording->texts.items + event->text, event->text_length);
	fields_add(&fields, "label", groups_innermost(&queue->groups));
	struct wire_note *note = inspect_add_work(queue->current.inspected, is_compute(queue->current.site),
	                                          fields.bytes, fields.length);
	struct awaited *awaited = note ? await(pending, event) : NULL;
	if (awaited)
		awaited->note = note;
}

static void add_work(struct vulkan_queue *queue, const struct recording *recording, const struct event *event,
                     struct pending *pending)
{
	struct queue_pass *current = &queue->current;
	if (!current->site)
		return;
	name_pass(queue, is_compute(current->site) ? WORK_DISPATCH : WORK_DRAW);
	uint32_t use = passes_are_counted() ? shader_use_of(current->pass, event->work.shader) : 0;
	struct awaited *last =
		pending->awaited.count ? &pending->awaited.items[pending->awaited.count - 1] : NULL;
	if (use)
		tally_add(use, event->work.count, event->work.elements);
	bool has_stamp = event->work.is_stamped && last && last->kind == EVENT_SHADER;
	if (has_stamp && (!last->mark.use || last->mark.use == use))
		last->mark.use = use;
	else
		current->has_unstamped_work = true;
	if (current->inspected && event->text_length > 0)
		inspect_work(queue, recording, event, pending);
}

static void add_thumbnail(const struct vulkan_queue *queue, const struct event *event,
                          struct pending *pending)
{
	struct awaited *awaited = queue->current.inspected ? await(pending, event) : NULL;
	if (!awaited)
		return;
	awaited->thumbnail = event->thumbnail;
	awaited->inspected_pass = queue->current.inspected;
}

void vulkan_queue_play(struct vulkan_queue *queue, const struct recording *recording, struct pending *pending)
{
	uint32_t bits = queue->device->families[recording->family].timestampValidBits;
	queue->spans.clock = (struct gpu_clock){.tick_ns = queue->device->tick_ns,
	                                        .tick_mask = bits ? UINT64_MAX >> (64 - bits) : 0};
	for (size_t i = 0; i < recording->events.count; i++) {
		const struct event *event = &recording->events.items[i];
		switch (event->kind) {
		case EVENT_PUSH:
			groups_push(&queue->groups,
			            event->text_length ? recording->texts.items + event->text : "",
			            (int64_t)event->text_length);
			break;
		case EVENT_POP:
			groups_pop(&queue->groups);
			break;
		case EVENT_BEGIN:
			begin_pass(queue, event, pending);
			break;
		case EVENT_END:
			end_pass(queue, event, pending);
			break;
		case EVENT_SHADER:
			await(pending, event);
			break;
		case EVENT_WORK:
			add_work(queue, recording, event, pending);
			break;
		case EVENT_THUMBNAIL:
			add_thumbnail(queue, event, pending);
			break;
		}
	}
}

static void destroy_pending(struct vulkan_device *device, struct pending *pending)
{
	for (size_t i = 0; i < pending->awaited.count; i++)
		chunk_release(device, pending->awaited.items[i].query.chunk);
	free(pending->awaited.items);
	free(pending);
}

void vulkan_queue_await(struct vulkan_queue *queue, struct pending *pending, bool is_submitted)
{
	queue->current.site = NULL;
	if (!is_submitted || pending->awaited.count == 0) {
		destroy_pending(queue->device, pending);
		return;
	}
	if (queue->first)
		queue->last->next = pending;
	else
		queue->first = pending;
	queue->last = pending;
}

/* A buffer that is submitted again before its results were seen has lost them. */
static bool is_lost(const struct awaited *awaited)
{
	return awaited->submits != awaited->query.chunk->submits;
}

static bool is_ready(const struct pending *pending)
{
	for (size_t i = pending->awaited.count; i-- > 0;) {
		const struct awaited *awaited = &pending->awaited.items[i];
		if (!is_lost(awaited) && !awaited->query.chunk->results[awaited->query.index].is_there)
			return false;
	}
	atomic_thread_fence(memory_order_acquire);
	return true;
}

static void take_result(struct vulkan_queue *queue, const struct pending *pending,
                        const struct awaited *awaited)
{
	uint64_t value = awaited->query.chunk->results[awaited->query.index].value;
	bool is_exact = value == 0 || queue->device->device->counts_samples;
	if (is_lost(awaited))
		spans_break(&queue->spans);
	else if (awaited->kind == EVENT_WORK)
		awaited->note->value = is_exact ? value + 1 : WIRE_SOME_SAMPLES;
	else if (awaited->kind == EVENT_THUMBNAIL)
		vulkan_thumbnail_send(awaited->thumbnail, awaited->inspected_pass);
	else
		spans_add(&queue->spans, awaited->mark,
		          (struct timestamp){.ticks = value, .asked_ns = pending->asked_ns});
}

void vulkan_queues_collect(struct vulkan_device *device)
{
	for (struct vulkan_queue *queue = device->queues; queue; queue = queue->next) {
		while (queue->first && is_ready(queue->first)) {
			struct pending *pending = queue->first;
			for (size_t i = 0; i < pending->awaited.count; i++)
				take_result(queue, pending, &pending->awaited.items[i]);
			spans_break(&queue->spans);
			queue->first = pending->next;
			destroy_pending(device, pending);
		}
	}
}

void vulkan_queues_finish(struct vulkan_device *device)
{
	vulkan_queues_collect(device);
	while (device->queues) {
		struct vulkan_queue *queue = device->queues;
		device->queues = queue->next;
		while (queue->first) {
			struct pending *pending = queue->first;
			queue->first = pending->next;
			destroy_pending(device, pending);
		}
		free(queue);
	}
}
