#include "model/summaries.h"

#include <math.h>
#include <stdlib.h>

#include "base/memory.h"

struct summary *summaries_find(const struct summaries *summaries, const char *name)
{
	uint32_t number = names_find(&summaries->names, name);
	return number == MAP_ABSENT || number == 0 ? NULL : &summaries->items[number - 1];
}

struct summary *summaries_get(struct summaries *summaries, const char *name)
{
	name = *name ? name : "\"\"";
	uint32_t number = names_add_string(&summaries->names, name);
	if (number > summaries->count)
		*ARRAY_APPEND(summaries->items, summaries->count) =
			(struct summary){.name = string_copy(name), .baseline_median = NAN, .change = NAN};
	return &summaries->items[number - 1];
}

void summaries_add(struct summaries *summaries, const char *name, double value)
{
	if (!isfinite(value))
		return;
	struct summary *summary = summaries_get(summaries, name);
	*ARRAY_APPEND(summary->samples, summary->count) = value;
}

void summaries_finish(struct summaries *summaries)
{
	for (size_t i = 0; i < summaries->count; i++) {
		free(summaries->items[i].name);
		free(summaries->items[i].samples);
	}
	free(summaries->items);
	names_finish(&summaries->names);
	*summaries = (struct summaries){0};
}
