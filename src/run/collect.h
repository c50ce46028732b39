/* From the channel's records to streams of frames, and to frames.csv. */
#pragma once

#include "launch/channel.h"
#include "model/frames.h"

struct collector {
	struct streams *streams;
	uint64_t settling_frames;
	char *path;
	int fd;
	struct text rows;
	bool has_news; /* a description has come; the owner clears this */
	bool saw_nonsense;
};

bool collector_init(struct collector *collector, const char *folder, struct streams *streams,
                    struct error *error);
void collector_drain(struct collector *collector, struct channel *channel);
/* Appends the rows gathered since the last time. */
bool collector_flush(struct collector *collector, struct error *error);
/* Fine for zeroed storage. */
void collector_finish(struct collector *collector);
