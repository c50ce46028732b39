#include "model/observations.h"

#include <stdlib.h>

#include "base/long_array.h"
#include "base/memory.h"

struct usage *usages_get(struct usages *usages, int id, const char *name)
{
	struct usage *usage = NULL;
	for (size_t i = usages->count; !usage && i-- > 0;) {
		if (usages->items[i].id == id && (id || string_equal(usages->items[i].name, name)))
			usage = &usages->items[i];
	}
	if (!usage)
		usage = ARRAY_APPEND(usages->items, usages->count);
	usage->id = id;
	if (!string_equal(usage->name, name))
		string_replace(&usage->name, name);
	return usage;
}

static int by_falling_amount(const void *a, const void *b)
{
	double first = ((const struct usage *)a)->amount;
	double second = ((const struct usage *)b)->amount;
	return (first < second) - (first > second);
}

void usages_sort(struct usages *usages)
{
	if (usages->count > 0)
		qsort(usages->items, usages->count, sizeof(*usages->items), by_falling_amount);
}

void usages_finish(struct usages *usages)
{
	for (size_t i = 0; i < usages->count; i++)
		free(usages->items[i].name);
	free(usages->items);
	*usages = (struct usages){0};
}

struct process_usage *observations_find_process(const struct observations *observations, int pid)
{
	for (size_t i = observations->process_count; i-- > 0;) {
		if (observations->processes[i].pid == pid)
			return &observations->processes[i];
	}
	return NULL;
}

void observations_finish(struct observations *observations)
{
	for (size_t i = 0; i < observations->process_count; i++) {
		free(observations->processes[i].name);
		usages_finish(&observations->processes[i].threads);
		usages_finish(&observations->processes[i].engines);
	}
	free(observations->processes);
	samples_finish(&observations->samples);
	usages_finish(&observations->others);
	free(observations->governor);
	free(observations->gpu.name);
	free(observations->gpu.source);
	strings_finish(&observations->gpu.throttle_reasons);
	usages_finish(&observations->gpu.others);
	strings_finish(&observations->unavailable);
	long_array_destroy(observations->pictures.items);
	*observations = (struct observations){0};
}

void pictures_add(struct pictures *pictures, struct picture picture)
{
	*LONG_ARRAY_APPEND(pictures->items, pictures->count) = picture;
}
