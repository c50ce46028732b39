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

static void add_time(struct printer *printer, double ns)
{
	printer_cell(printer, "%s", isnan(ns) ? "" : format_duration(ns).text);
}

void run_details_windows(struct printer *printer, const struct pacing *pacing, size_t max)
{
	if (pacing->window_count < 2)
		return;
	printer_gap(printer);
	printer_table_begin(printer, "rrrrrr");
	printer_cells(printer, (const char *const[]){"from", "fps", "median", "p95", "p99", "max", NULL});
	for (size_t i = 0; i < MIN(pacing->window_count, max); i++) {
		const struct pacing_period *window = &pacing->windows[i];
		printer_cell(printer, "%.0f s", window->start_ns / 1e9);
		printer_cell(printer, "%s",
		             format_number((double)window->frames * 1e9 / window->duration_ns).text);
		add_time(printer, window->median_ns);
		add_time(printer, window->p95_ns);
		add_time(printer, window->p99_ns);
		add_time(printer, window->max_ns);
	}
	printer_table_end(printer);
	if (pacing->window_count > max)
		printer_line(printer, TONE_FAINT, "  --verbose shows %zu more.", pacing->window_count - max);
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

void run_details_worst(struct printer *printer, const struct pacing *pacing, size_t max)
{
	if (MIN(pacing->worst_count, max) == 0)
		return;
	printer_gap(printer);
	printer_table_begin(printer, "rrrrrl");
	printer_cells(printer, (const char *const[]){"worst frame", "at", "took", "thread CPU", "in present",
	                                             "the host then", NULL});
	for (size_t i = 0; i < MIN(pacing->worst_count, max); i++) {
		const struct worst_frame *frame = &pacing->worst[i];
		AUTO_FREE char *host = describe_host(frame);
		printer_cell(printer, "%" PRIu64, frame->number);
		printer_cell(printer, "%.2f s", frame->at_ns / 1e9);
		add_time(printer, frame->interval_ns);
		add_time(printer, frame->cpu_ns);
		add_time(printer, frame->present_ns);
		printer_cell(printer, "%s", host);
	}
	printer_table_end(printer);
}

static void add_usages(struct printer *printer, const char *kind, const struct usages *usages)
{
	for (size_t i = 0; i < MIN(usages->count, MAX_THREADS) && usages->items[i].amount > 0; i++) {
		printer_cell(printer, "  %s %s", kind, usages->items[i].name);
		printer_cell(printer, "%.0d", usages->items[i].id);
		add_time(printer, usages->items[i].amount);
		printer_cell(printer, "%s", "");
	}
}

void run_details_processes(struct printer *printer, const struct observations *seen)
{
	if (seen->process_count == 0)
		return;
	printer_gap(printer);
	printer_table_begin(printer, "lrrr");
	printer_cells(printer, (const char *const[]){"process", "id", "busy", "peak memory", NULL});
	for (size_t i = 0; i < seen->process_count; i++) {
		const struct process_usage *process = &seen->processes[i];
		printer_cell(printer, "%s%s", process->name, process->is_also ? " (--also)" : "");
		printer_cell(printer, "%d", process->pid);
		add_time(printer, process->cpu_ns);
		printer_cell(printer, "%s", format_bytes(process->peak_rss_bytes).text);
		if (process->threads.count > 1)
			add_usages(printer, "thread", &process->threads);
		add_usages(printer, "GPU engine", &process->engines);
	}
	printer_table_end(printer);
}
