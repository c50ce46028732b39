/* Writes scopes, counters and the like, in a process that is being recorded. A name may be NULL. */
#pragma once

#include <stdint.h>

void events_begin(const char *name);
void events_end(void);
void events_counter(const char *name, double value);
void events_instant(const char *name);
void events_phase(const char *name);
void events_thread_name(const char *name);
void events_duration(const char *track, const char *name, int64_t duration_ns);

/* A graphics API's debug labels. These do nothing in a process that is not being recorded. */
void events_label_begin(uint64_t holder, const char *name);
void events_label_end(uint64_t holder);
void events_label_insert(const char *name);
