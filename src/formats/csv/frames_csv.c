#include "formats/csv/frames_csv.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "formats/csv/csv_reader.h"

enum column {
	STREAM,
	NUMBER,
	TIME,
	INTERVAL,
	PRESENT,
	CPU,
	SETTLING,
	DRAWS,
	VERTICES,
	TEXELS,
	COLUMN_COUNT
};

static const struct {
	const char *name;
	int64_t min, max;
	bool optional;
} columns[COLUMN_COUNT] = {
	[STREAM] = {"stream", 1, STREAMS_MAX, false},
	[NUMBER] = {"frame", 2, INT64_MAX, false},
	[TIME] = {"time_ns", 0, INT64_MAX, false},
	[INTERVAL] = {"interval_ns", 0, FRAME_LONGEST_NS, false},
	[PRESENT] = {"present_ns", 0, FRAME_LONGEST_NS, true},
	[CPU] = {"cpu_ns", 0, FRAME_LONGEST_NS, true},
	[SETTLING] = {"settling", 0, 1, true},
	[DRAWS] = {"draws", 0, UINT32_MAX, true},
	[VERTICES] = {"vertices", 0, UINT32_MAX, true},
	[TEXELS] = {"uploaded_texels", 0, UINT32_MAX, true},
};

void frames_csv_add_header(struct text *rows)
{
	for (size_t i = 0; i < COLUMN_COUNT; i++)
		text_printf(rows, "%s%c", columns[i].name, i + 1 < COLUMN_COUNT ? ',' : '\n');
}

void frames_csv_add_row(struct text *rows, uint32_t stream, const struct frame *frame)
{
	const int64_t values[COLUMN_COUNT] = {
		[STREAM] = stream,
		[NUMBER] = (int64_t)frame->number,
		[TIME] = frame->end_ns,
		[INTERVAL] = frame->interval_ns,
		[PRESENT] = frame->present_ns,
		[CPU] = frame->cpu_ns,
		[SETTLING] = frame->settling,
		[DRAWS] = frame->has_work ? frame->work.draws : FRAME_ABSENT,
		[VERTICES] = frame->has_work ? frame->work.vertices : FRAME_ABSENT,
		[TEXELS] = frame->has_work ? frame->work.texels : FRAME_ABSENT,
	};
	/* This is most of framelab's work while it records, so it runs backwards, without printf. */
	char row[COLUMN_COUNT * 21];
	char *start = row + sizeof(row);
	for (size_t i = COLUMN_COUNT; i-- > 0;) {
		*--start = i + 1 < COLUMN_COUNT ? ',' : '\n';
		for (int64_t rest = values[i]; rest >= 0; rest = rest >= 10 ? rest / 10 : -1)
			*--start = (char)('0' + rest % 10);
	}
	text_add_part(rows, start, (size_t)(row + sizeof(row) - start));
}

static bool read_cell(const char *cell, enum column column, int64_t *value, struct error *error)
{
	*value = FRAME_ABSENT;
	if (!*cell && columns[column].optional)
		return true;
	if (csv_parse_whole(cell, value) && *value >= columns[column].min && *value <= columns[column].max)
		return true;
	return error_set(
		error, ERROR_INPUT, "%s is \"%.40s\", and should be a whole number from %lld to %lld",
		columns[column].name, cell, (long long)columns[column].min, (long long)columns[column].max);
}

static bool read_row(const struct csv_reader *csv_reader, const int *places, struct streams *streams,
                     struct error *error)
{
	int64_t values[COLUMN_COUNT];
	for (size_t i = 0; i < COLUMN_COUNT; i++) {
		if (!read_cell(places[i] < 0 ? "" : csv_reader->cells[places[i]], i, &values[i], error))
			return false;
	}
	struct frame frame = {.number = (uint64_t)values[NUMBER],
	                      .end_ns = values[TIME],
	                      .interval_ns = values[INTERVAL],
	                      .present_ns = values[PRESENT],
	                      .cpu_ns = values[CPU],
	                      .settling = values[SETTLING] == 1};
	frame.has_work = values[DRAWS] >= 0 && values[VERTICES] >= 0 && values[TEXELS] >= 0;
	if (frame.has_work)
		frame.work = (struct work){.draws = (uint32_t)values[DRAWS],
		                           .vertices = (uint32_t)values[VERTICES],
		                           .texels = (uint32_t)values[TEXELS]};
	if (!stream_add_frame(streams_get(streams, (uint32_t)values[STREAM]), &frame))
		return error_set(error, ERROR_INPUT, "frame %lld is there twice, or far out of order",
		                 (long long)values[NUMBER]);
	return true;
}

static bool read_rows(struct csv_reader *csv_reader, struct streams *streams, struct error *error)
{
	int places[COLUMN_COUNT];
	for (size_t i = 0; i < COLUMN_COUNT; i++) {
		places[i] = csv_reader_find_column(csv_reader, columns[i].name);
		if (places[i] < 0 && !columns[i].optional)
			return error_set(error, ERROR_INPUT, "there is no column \"%s\"", columns[i].name);
	}
	enum csv_reader_step step = CSV_READER_ROW;
	while ((step = csv_reader_next(csv_reader, error)) == CSV_READER_ROW) {
		if (!read_row(csv_reader, places, streams, error))
			return false;
	}
	return step == CSV_READER_END;
}

bool frames_csv_read(const char *path, bool may_be_cut, struct streams *streams, struct error *error)
{
	struct csv_reader csv_reader;
	if (!csv_reader_open(&csv_reader, path, may_be_cut, error))
		return false;
	bool read = read_rows(&csv_reader, streams, error);
	if (!read)
		error_add_context(error, "%s: line %zu", path, csv_reader.rows.line_number);
	csv_reader_close(&csv_reader);
	return read;
}
