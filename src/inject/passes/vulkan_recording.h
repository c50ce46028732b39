/*
 * What the probe of passes keeps of a command buffer: a list of events. They are named and counted only when
 * the buffer is submitted, because labels and suspended passes go on from one buffer to the next.
 */
#pragma once

#include "inject/passes/inspect.h"
#include "inject/passes/vulkan_objects.h"
#include "inject/passes/vulkan_queries.h"

enum event_kind {
	EVENT_PUSH,
	EVENT_POP,
	EVENT_BEGIN,    /* of a pass, with the timestamp before it */
	EVENT_END,      /* with the one after it */
	EVENT_SHADER,   /* a timestamp where the shader changes */
	EVENT_WORK,     /* of an inspection: one draw, with the query of its samples */
	EVENT_THUMBNAIL /* with a query that follows the copy */
};

struct event {
	enum event_kind kind;
	struct query query;
	size_t text, text_length; /* in the recording's texts: a label, or the fields of an inspected draw */
	union {
		const struct site *site;
		const struct thumbnail_copy *thumbnail;
		struct {
			const struct shader *shader;
			uint64_t count, elements;
			bool is_stamped;
		} work;
	};
};

enum {
	BIND_POINTS = 3 /* graphics, compute, and any other */
};

struct bindings;

struct recording {
	struct recording *next; /* of the device */
	struct vulkan_device *device;
	VkCommandBuffer handle;
	uint64_t pool; /* 0 once it is freed */
	uint32_t family;
	bool is_secondary, is_protected;
	uint32_t submits; /* since it was begun */

	struct {
		struct event *items;
		size_t count, capacity;
	} events;
	struct {
		char *items;
		size_t count, capacity;
	} texts;
	struct {
		struct chunk **items;
		size_t count, capacity;
	} chunks;
	struct bindings *bindings; /* for an inspection */
	struct groups groups;

	/* All of this is zeroed when the buffer is begun. */
	struct recording_state {
		bool is_simultaneous, can_query, is_timed, is_split, is_inspected;
		struct chunk *stamps, *samples; /* that are being filled */
		const struct site *site, *compute_site;
		uint64_t skips;
		bool is_in_pass, is_in_compute, is_multiview;
		bool has_suspension; /* it suspends or resumes a pass */
		bool is_suspending;  /* its last pass goes on later */
		struct vulkan_object *pipelines[BIND_POINTS];
		const struct shader *shaders[BIND_POINTS], *stamped_shader;
		uint32_t own_occlusion_queries;
		/* For an inspection. */
		struct rendering rendering;
		uint32_t thumbnail_count;
	} state;
};

/* Returns NULL for a buffer that is not known. */
struct recording *recording_of(const void *buffer);
/* Returns a zeroed event of that kind, which stays valid until the next; or NULL without memory. */
struct event *recording_add(struct recording *recording, enum event_kind kind);
void recording_add_text(struct recording *recording, struct event *event, const char *bytes, size_t length);
/* Returns the next query, which the caller has to write. Its chunk is NULL if there is no room. */
struct query recording_take_query(struct recording *recording, VkQueryType type);
/* Adds all that a secondary buffer holds. */
void recording_append(struct recording *recording, const struct recording *secondary);
/* This needs the device's lock. */
void recording_clear(struct recording *recording);

static inline size_t index_of_bind_point(int32_t point)
{
	return point < BIND_POINTS ? (size_t)point : BIND_POINTS - 1;
}
