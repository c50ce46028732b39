#include "formats/csv/samples_csv.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "formats/csv/csv_reader.h"

/* Far beyond any real count, and small enough that sums of them stay finite. */
#define MAX_VALUE 1e30

void host_csv_add_header(struct text *rows)
{
	text_add(rows, "time_ns");
	for (size_t i = 0; i < FIELD_COUNT; i++)
		text_printf(rows, ",%s", sample_field_names[i]);
	text_add(rows, ",busiest_other\n");
}

void host_csv_add_row(struct text *rows, const struct sample *sample)
{
	text_printf(rows, "%" PRId64, sample->time_ns);
	for (size_t i = 0; i < FIELD_COUNT; i++) {
		double value = sample->values[i];
		if (!isfinite(value))
			text_add_char(rows, ',');
		else if (value == floor(value) && fabs(value) < (double)INT64_MAX)
			text_printf(rows, ",%" PRId64, (int64_t)value);
		else
			text_printf(rows, ",%.12g", value);
	}
	text_add_char(rows, ',');
	/*
	 * Any process can choose its name, and a spreadsheet must not take that for a cell's end or a
	 * formula.
	 */
	for (const char *c = sample->busiest_other; *c; c++) {
		bool is_plain =
			isalnum((unsigned char)*c) || (c > sample->busiest_other && strchr(" -+./:", *c));
		text_add_char(rows, (char)(is_plain ? *c : '_'));
	}
	text_add_char(rows, '\n');
}

void window_csv_add_header(struct text *rows)
{
	text_add(rows, "time_ns,black\n");
}

void window_csv_add_row(struct text *rows, const struct picture *picture)
{
	text_printf(rows, "%" PRId64 ",%d\n", picture->time_ns, picture->is_black);
}

/* A missing column or an empty cell gives NaN. */
static bool read_number(const struct csv_reader *csv_reader, int column, double *value, struct error *error)
{
	const char *cell = column < 0 ? "" : csv_reader->cells[column];
	char *end = NULL;
	*value = NAN;
	if (!*cell)
		return true;
	*value = strtod(cell, &end);
	if (!*end && fabs(*value) <= MAX_VALUE)
		return true;
	return error_set(error, ERROR_INPUT, "%s is \"%.40s\", and should be a number",
	                 csv_reader->header.items[column], cell);
}

struct timed_reader {
	bool (*take)(const struct csv_reader *csv_reader, const int *columns, int64_t time_ns, void *into,
	             struct error *error);
	const char *const *names;
	size_t name_count;
};

static bool read_rows(struct csv_reader *csv_reader, const struct timed_reader *reader, void *into,
                      struct error *error)
{
	int columns[FIELD_COUNT + 1];
	int time_column = csv_reader_find_column(csv_reader, "time_ns");
	int64_t last_ns = 0;
	enum csv_reader_step step = CSV_READER_ROW;
	if (time_column < 0)
		return error_set(error, ERROR_INPUT, "there is no column \"time_ns\"");
	for (size_t i = 0; i < reader->name_count; i++)
		columns[i] = csv_reader_find_column(csv_reader, reader->names[i]);
	while ((step = csv_reader_next(csv_reader, error)) == CSV_READER_ROW) {
		const char *cell = csv_reader->cells[time_column];
		int64_t time_ns = 0;
		if (!csv_parse_whole(cell, &time_ns) || time_ns < last_ns)
			return error_set(error, ERROR_INPUT,
			                 "time_ns is \"%.40s\", and should be a whole number that rises",
			                 cell);
		if (!reader->take(csv_reader, columns, time_ns, into, error))
			return false;
		last_ns = time_ns;
	}
	return step == CSV_READER_END;
}

static bool read_file(const char *path, bool may_be_cut, const struct timed_reader *reader, void *into,
                      struct error *error)
{
	struct csv_reader csv_reader;
	if (!csv_reader_open(&csv_reader, path, may_be_cut, error))
		return false;
	bool read = read_rows(&csv_reader, reader, into, error);
	if (!read)
		error_add_context(error, "%s: line %zu", path, csv_reader.rows.line_number);
	csv_reader_close(&csv_reader);
	return read;
}

static bool take_sample(const struct csv_reader *csv_reader, const int *columns, int64_t time_ns, void *into,
                        struct error *error)
{
	struct sample *sample = samples_add(into, time_ns);
	const char *other = columns[FIELD_COUNT] < 0 ? "" : csv_reader->cells[columns[FIELD_COUNT]];
	memcpy(sample->busiest_other, other, strnlen(other, PROCESS_NAME_BYTES - 1));
	for (size_t i = 0; i < FIELD_COUNT; i++) {
		if (!read_number(csv_reader, columns[i], &sample->values[i], error))
			return false;
	}
	return true;
}

bool host_csv_read(const char *path, bool may_be_cut, struct samples *samples, struct error *error)
{
	const char *names[FIELD_COUNT + 1] = {[FIELD_COUNT] = "busiest_other"};
	memcpy(names, sample_field_names, sizeof(sample_field_names));
	return read_file(path, may_be_cut,
	                 &(struct timed_reader){
				 .take = take_sample, .names = names, .name_count = ARRAY_LENGTH(names)},
	                 samples, error);
}

static bool take_picture(const struct csv_reader *csv_reader, const int *columns, int64_t time_ns, void *into,
                         struct error *error)
{
	struct pictures *pictures = into;
	double is_black = 0;
	if (!read_number(csv_reader, columns[0], &is_black, error))
		return false;
	pictures_add(pictures, (struct picture){.time_ns = time_ns, .is_black = is_black > 0});
	pictures->end_ns = MAX(pictures->end_ns, time_ns);
	return true;
}

bool window_csv_read(const char *path, bool may_be_cut, struct pictures *pictures, struct error *error)
{
	return read_file(path, may_be_cut,
	                 &(struct timed_reader){.take = take_picture,
	                                        .names = (const char *const[]){"black"},
	                                        .name_count = 1},
	                 pictures, error);
}
