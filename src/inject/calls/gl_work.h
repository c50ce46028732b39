/* Counts the work that GL calls ask for, and takes it away for the experiments. */
#pragma once

#include "inject/calls/gl_scissor.h"
#include "inject/calls/gl_state.h"
#include "inject/passes/gl_inspect.h"
#include "inject/passes/gl_objects.h"
#include "inject/passes/passes.h"

void gl_work_switch_context(const void *context);
/* `vertices` are those of all the draws together, in one instance. They, and `workgroups`, are -1 if unknown.
 */
void gl_work_draw(struct call *call, int64_t draws, int64_t vertices, int64_t instances);
int64_t gl_work_sum(const int *counts, int64_t draws);
void gl_work_dispatch(struct call *call, int64_t workgroups);
/* Notes a clear or a blit. */
void gl_work_fill(void);
void gl_work_bind_framebuffer(struct call *call, uint32_t target, uint32_t framebuffer);
void gl_work_enable(struct call *call, uint32_t capability, bool is_on);
void gl_work_restore_state(void);

void gl_work_begin(struct call *call);
void gl_work_vertex(struct call *call);
void gl_work_end(struct call *call);
bool gl_work_is_in_primitive(void);

void gl_work_new_list(uint32_t list, uint32_t mode);
void gl_work_end_list(void);
void gl_work_call_list(struct call *call, uint32_t list);
void gl_work_list_base(uint32_t base);
void gl_work_call_lists(struct call *call, int64_t count, uint32_t type, const void *names);

/* `data` is NULL where storage is only set aside. */
void gl_work_upload(const void *data, int64_t bytes);
int64_t gl_work_pixel_bytes(uint32_t format, uint32_t type);
/* Returns how many of the names are not 0. */
uint64_t gl_work_count_names(const uint32_t *names, int64_t count);

/* These time frames for --with gpu. */
void gl_timer_switch_context(const void *context);
void gl_timer_forget_context(const void *context);
void gl_timer_start(void);
void gl_timer_stop(void);
