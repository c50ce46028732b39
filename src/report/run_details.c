#include "report/run_details.h"

#include <inttypes.h>
#include <math.h>

#include "base/memory.h"

/* Less is not worth a mention beside a slow frame. */
#define NOTABLE_CORES 0.2
#define NOTABLE_SHARE 0.1

enum {
	MAX_THREADS = 8
};

static void add_time(struct page *page, double ns)
{
	page_cell(page, "%s", isnan(ns) ? "" : format_duration(ns).text);
}

void run_details_windows(struct page *page, const struct pacing *pacing, size_t max)
{
	if (pacing->window_count < 2)
		return;
	page_gap(page);
	page_table_begin(page, "rrrrrr");
	page_cells(page, (const char *const[]){"from", "fps", "median", "p95", "p99", "max", NULL});
	for (size_t i = 0; i < MIN(pacing->window_count, max); i++) {
		const struct pacing_window *window = &pacing->windows[i];
		page_cell(page, "%.0f s", window->start_ns / 1e9);
		page_cell(page, "%s", format_number((double)window->frames * 1e9 / window->duration_ns).text);
		add_time(page, window->median_ns);
		add_time(page, window->p95_ns);
		add_time(page, window->p99_ns);
		add_time(page, window->max_ns);
	}
	page_table_end(page);
	if (pacing->window_count > max)
		page_line(page, TONE_FAINT, "  --verbose shows %zu more.", pacing->window_count - max);
}

static char *describe_host(const struct worst_frame *frame)
{
	struct strings parts = {0};
	if (frame->other_cores >= NOTABLE_CORES)
		strings_add_owned(&parts, string_format("others used %.1f cores%s%s", frame->other_cores,
		                                        frame->busiest_other ? ", led by " : "",
		                                        frame->busiest_other ? frame->busiest_other : ""));
	if (frame->steal_cores >= NOTABLE_CORES)
		strings_add_owned(&parts, string_format("%.1f cores stolen", frame->steal_cores));
	if (frame->memory_pressure >= NOTABLE_SHARE)
		strings_add(&parts, "memory pressure");
	if (frame->io_pressure >= NOTABLE_SHARE)
		strings_add(&parts, "waits for I/O");
	if (frame->major_faults > 0)
		strings_add_owned(&parts, string_format("%.0f major faults", frame->major_faults));
	if (frame->swapped_bytes > 0)
		strings_add(&parts, "swapping");
	if (frame->gpu_throttled > 0)
		strings_add(&parts, "GPU throttled");
	if (parts.count == 0)
		strings_add(&parts, isnan(frame->other_cores) ? "" : "quiet");
	char *description = strings_join(&parts, ", ");
	strings_finish(&parts);
	return description;
}

void run_details_worst(struct page *page, const struct pacing *pacing, size_t max)
{
	if (MIN(pacing->worst_count, max) == 0)
		return;
	page_gap(page);
	page_table_begin(page, "rrrrrl");
	page_cells(page, (const char *const[]){"worst frame", "at", "took", "thread CPU", "in present",
	                                       "the host then", NULL});
	for (size_t i = 0; i < MIN(pacing->worst_count, max); i++) {
		const struct worst_frame *frame = &pacing->worst[i];
		AUTO_FREE char *host = describe_host(frame);
		page_cell(page, "%" PRIu64, frame->number);
		page_cell(page, "%.2f s", frame->at_ns / 1e9);
		add_time(page, frame->interval_ns);
		add_time(page, frame->cpu_ns);
		add_time(page, frame->present_ns);
		page_cell(page, "%s", host);
	}
	page_table_end(page);
}

static void add_usages(struct page *page, const char *kind, const struct usages *usages)
{
	for (size_t i = 0; i < MIN(usages->count, MAX_THREADS) && usages->items[i].amount > 0; i++) {
		page_cell(page, "  %s %s", kind, usages->items[i].name);
		page_cell(page, "%.0d", usages->items[i].id);
		add_time(page, usages->items[i].amount);
		page_cell(page, "%s", "");
	}
}

void run_details_processes(struct page *page, const struct observations *seen)
{
	if (seen->process_count == 0)
		return;
	page_gap(page);
	page_table_begin(page, "lrrr");
	page_cells(page, (const char *const[]){"process", "id", "busy", "peak memory", NULL});
	for (size_t i = 0; i < seen->process_count; i++) {
		const struct process_usage *process = &seen->processes[i];
		page_cell(page, "%s%s", process->name, process->is_also ? " (--also)" : "");
		page_cell(page, "%d", process->pid);
		add_time(page, process->cpu_ns);
		page_cell(page, "%s", format_bytes(process->peak_rss_bytes).text);
		if (process->threads.count > 1)
			add_usages(page, "thread", &process->threads);
		add_usages(page, "GPU engine", &process->engines);
	}
	page_table_end(page);
}
