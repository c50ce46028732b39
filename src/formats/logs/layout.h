/* Works out which tool wrote a table, and what its columns mean. */
#pragma once

#include "formats/logs/cells.h"
#include "formats/logs/log.h"

enum tool {
	TOOL_TABLE,
	TOOL_MANGOHUD,
	TOOL_PRESENTMON,
	TOOL_AFTERBURNER,
	TOOL_NVIDIA_SMI,
	TOOL_UNREAL,
	TOOL_MESA
};

enum role {
	ROLE_INTERVAL,
	ROLE_WAIT, /* is added to the interval */
	ROLE_RATE,
	ROLE_TIME,
	ROLE_PRESENT,
	ROLE_DISPLAY,
	ROLE_GPU,
	ROLE_DROPPED,
	ROLE_SHOWN, /* has no value where the frame was dropped */
	ROLE_TYPE,
	ROLE_PERIOD,  /* that the row's rate is of */
	ROLE_COUNTER, /* numbers the frames */
	/* These three tell the streams apart. */
	ROLE_APPLICATION,
	ROLE_PROCESS,
	ROLE_CHAIN,
	ROLE_COUNT
};

enum {
	MAX_GAUGES = 16
};

struct gauge_column {
	int column;
	enum sample_field field;
	double scale; /* 0 for Active and Not Active */
};

struct layout {
	enum tool tool;
	const char *tool_name;
	char separator, decimal_mark;
	size_t header_line;      /* 0 where there is none */
	struct strings names;    /* of the columns */
	struct strings keys;     /* the same, by cell_key() */
	struct strings facts;    /* key=value, from before the header */
	int columns[ROLE_COUNT]; /* -1 where absent */
	struct gauge_column gauges[MAX_GAUGES];
	size_t gauge_count;
	double interval_unit_ns, time_unit_ns; /* 0 where unknown */
	bool has_clock_times;                  /* H:MM:SS */
	bool has_start_times;
	bool has_numbers_first; /* so a row that starts with a word is a total or a title */
	bool has_assumed_unit;
	enum rate_kind rates;
};

/* Looks at the input's start without taking any of it. The layout needs finishing in any case. */
bool layout_find(struct input *input, const struct log_hints *hints, struct layout *layout,
                 struct error *error);
void layout_finish(struct layout *layout);

/* Takes the row as a header, and returns whether it is a known tool's. Otherwise it is a plain table's. */
bool layout_read_header(struct layout *layout, const struct rows *rows);
/* For a tool that wrote no header: takes these names, with commas between, as if they stood in that line. */
void layout_assume_header(struct layout *layout, const char *names, size_t line);
/* Whether one of these keys, with blanks between, is that of a column. */
bool layout_has(const struct layout *layout, const char *keys);
/* Whether the row is the header of another table that follows a plain one. */
bool layout_is_other_header(const struct layout *layout, const struct rows *rows);
/* Whether --column means that one, by its name. */
bool layout_is_asked_for(const struct layout *layout, size_t column, const char *asked);
/* What a plain table's column is by its name; ROLE_COUNT if nothing. *unit_ns is 0 where it names none. */
enum role layout_role_of(const char *key, double *unit_ns);
/* The unit that a column's name ends in, or 0. */
double layout_unit_of(const char *name);
