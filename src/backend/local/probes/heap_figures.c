/* Sums allocations and lock waits by the site that asked for them. */
#include <stdlib.h>
#include <string.h>

#include "backend/local/probes/figures.h"
#include "base/memory.h"
#include "host/perf/symbols.h"

struct site {
	struct stack stack;
	struct sums sums;
	double presenter_ns;
};

struct sites {
	struct site *items;
	size_t count;
};

static uint32_t name_stack(const struct probe_totals *probe_totals, uint32_t subject,
                           struct address_map **address_maps, struct profile *profile)
{
	const struct wire_tallies *shared = probe_totals->shared;
	const struct wire_subject *entry = &shared->subjects[subject];
	struct stack_frame frames[WIRE_STACK_DEPTH] = {0};
	size_t depth = MIN(entry->depth, (uint32_t)WIRE_STACK_DEPTH);
	for (size_t i = 0; i < depth; i++) {
		uint16_t module = entry->modules[i];
		if (module >= WIRE_MODULE_COUNT)
			continue;
		if (!address_maps[module]) {
			AUTO_FREE char *path = string_copy_part(
				shared->modules[module],
				strnlen(shared->modules[module], sizeof(shared->modules[0])));
			AUTO_FREE char *found = container_files_find(probe_totals->files, path);
			address_maps[module] = address_map_of_file(found);
		}
		frames[i] = (struct stack_frame){.address_map = address_maps[module],
		                                 .address = entry->addresses[i] - 1U};
	}
	return symbols_name_stack(profile, frames, depth);
}

static struct sites find_sites(const struct probe_totals *probe_totals, enum wire_role role,
                               struct profile *profile, struct text *folded)
{
	AUTO_FREE struct address_map **address_maps = memory_zeroed(WIRE_MODULE_COUNT, sizeof(void *));
	struct sites sites = {0};
	struct map index = {0};
	for (const struct account *account = probe_totals->accounts;
	     account < probe_totals->accounts + probe_totals->account_count; account++) {
		struct sums sums = probe_totals->measured->stream ? account->all : account->whole_run;
		if (account->role != role || sums.count == 0)
			continue;
		uint32_t number = name_stack(probe_totals, account->subject, address_maps, profile);
		struct stack stack = profile->stacks[number];
		uint32_t place = map_number(&index, (uint64_t)stack.site << 32 | stack.location);
		if (place >= sites.count)
			ARRAY_APPEND(sites.items, sites.count);
		struct site *site = &sites.items[place];
		site->stack = stack;
		site->sums.count += sums.count;
		site->sums.ns += sums.ns;
		site->sums.amount += sums.amount;
		site->presenter_ns += account->presenter_ns;
		text_printf(folded, "%s %.0f\n", names_text(&profile->names, stack.folded),
		            role == WIRE_ROLE_LOCKING_STACK ? sums.ns : sums.count);
	}
	for (size_t i = 0; i < WIRE_MODULE_COUNT; i++)
		address_map_destroy(address_maps[i]);
	map_finish(&index);
	return sites;
}

void figures_of_allocs(const struct probe_totals *probe_totals, struct profile *profile, struct text *folded)
{
	const struct measured *measured = probe_totals->measured;
	const struct account *all = &probe_totals->accounts[WIRE_ALLOCATIONS];
	double frames = measured->frames;
	struct sites sites = find_sites(probe_totals, WIRE_ROLE_ALLOCATING_STACK, profile, folded);
	metrics_set(measured->metrics, METRIC_ALLOC_COUNT_PER_FRAME, all->all.count / frames);
	metrics_set(measured->metrics, METRIC_ALLOC_BYTES_PER_FRAME, all->all.amount / frames);
	metrics_set(measured->metrics, METRIC_ALLOC_RUN_COUNT, all->whole_run.count);
	metrics_set(measured->metrics, METRIC_ALLOC_RUN_BYTES, all->whole_run.amount);
	for (const struct allocating_thread *thread = probe_totals->threads;
	     thread && thread < probe_totals->threads + probe_totals->thread_count; thread++)
		rankings_add(
			measured->rankings, RANKING_ALLOCATING_THREADS, thread->name,
			(double[]){thread->sums.count / frames, thread->sums.amount / frames, thread->tid},
			NULL);
	measured_add_ranked(measured, RANKING_ALLOCATING_THREADS, "per_frame", "allocs", "count_per_frame");
	measured_add_ranked(measured, RANKING_ALLOCATING_THREADS, "bytes_per_frame", "allocs",
	                    "bytes_per_frame");
	rankings_open(measured->rankings, RANKING_ALLOCATIONS);
	for (size_t i = 0; measured->stream && i < sites.count; i++) {
		const struct site *site = &sites.items[i];
		rankings_add(measured->rankings, RANKING_ALLOCATIONS,
		             names_text(&profile->names, site->stack.site),
		             (double[]){site->sums.count / frames, site->sums.amount / frames},
		             (const char *const[]){names_text(&profile->names, site->stack.location)});
	}
	free(sites.items);
}

void figures_of_locks(const struct probe_totals *probe_totals, struct profile *profile, struct text *folded)
{
	const struct measured *measured = probe_totals->measured;
	const struct account *unknown = &probe_totals->accounts[WIRE_UNKNOWN_LOCKS];
	double frames = measured->frames;
	struct sites sites = find_sites(probe_totals, WIRE_ROLE_LOCKING_STACK, profile, folded);
	struct site all = {.sums = unknown->all, .presenter_ns = unknown->presenter_ns};
	for (size_t i = 0; measured->stream && i < sites.count; i++) {
		const struct site *site = &sites.items[i];
		all.sums.count += site->sums.count;
		all.sums.ns += site->sums.ns;
		all.presenter_ns += site->presenter_ns;
		rankings_add(measured->rankings, RANKING_LOCKS, names_text(&profile->names, site->stack.site),
		             (double[]){site->sums.ns / frames, site->sums.count / frames,
		                        site->presenter_ns / frames},
		             (const char *const[]){names_text(&profile->names, site->stack.location)});
	}
	metrics_set(measured->metrics, METRIC_LOCK_WAIT_PER_FRAME_NS, all.sums.ns / frames);
	metrics_set(measured->metrics, METRIC_LOCK_WAITS_PER_FRAME, all.sums.count / frames);
	metrics_set(measured->metrics, METRIC_LOCK_PRESENTING_WAIT_PER_FRAME_NS, all.presenter_ns / frames);
	measured_add_ranked(measured, RANKING_LOCKS, "per_frame_ns", "lock", "wait_per_frame_ns");
	free(sites.items);
}
