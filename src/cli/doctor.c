#include "run/doctor.h"
#include "base/interrupt.h"
#include "base/memory.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "formats/json/model_json.h"
#include "report/figures.h"

struct settings {
	struct output_settings output;
	int64_t duration_ns;
	bool headless;
};

static json_t *doctor_to_json(const struct doctor *doctor)
{
	static const struct json_field own_fields[] = {
		JSON_NAME("display", struct doctor, display, display_names),
		JSON_FIELD("governor", struct doctor, governor),
		{0},
	};
	static const struct json_field probe_fields[] = {
		JSON_FIELD("name", struct probe, name),   JSON_FIELD("provides", struct probe, provides),
		JSON_FIELD("works", struct probe, works), JSON_FIELD("reason", struct probe, reason),
		JSON_FIELD("hint", struct probe, hint),   {0},
	};
	json_t *document = json_result("doctor");
	json_t *probes = json_array();
	for (size_t i = 0; i < doctor->probe_count; i++)
		json_array_append_new(probes,
		                      json_put_fields(json_object(), probe_fields, &doctor->probes[i]));
	json_put_findings(document, &doctor->findings);
	json_put_metrics(document, &doctor->metrics);
	json_put_host(document, &doctor->host);
	json_put(json_put_fields(document, own_fields, doctor), "probes", probes);
	return document;
}

static void add_probes(struct printer *printer, const struct doctor *doctor, bool works)
{
	printer_gap(printer);
	printer_table_begin(printer, "ll");
	printer_cells(printer, (const char *const[]){works ? "works here" : "does not", "", NULL});
	for (size_t i = 0; i < doctor->probe_count; i++) {
		const struct probe *probe = &doctor->probes[i];
		if (probe->works != works)
			continue;
		printer_cells(printer, (const char *const[]){probe->name, probe->provides, NULL});
		if (!works) {
			printer_cell(printer, "%s", "");
			printer_cell(printer, "  %s: %s", probe->reason, probe->hint);
		}
	}
	printer_table_end(printer);
}

static void list_probes(struct printer *printer, const struct doctor *doctor, bool works)
{
	struct strings names = {0};
	for (size_t i = 0; i < doctor->probe_count; i++) {
		if (doctor->probes[i].works == works)
			strings_add(&names, doctor->probes[i].name);
	}
	AUTO_FREE char *list = strings_join(&names, ", ");
	if (*list)
		printer_line(printer, TONE_PLAIN,
		             works ? "Works here: %s."
		                   : "Does not work here: %s. -v says why, and what would help.",
		             list);
	strings_finish(&names);
}

static void doctor_report(struct printer *printer, const struct doctor *doctor, bool is_fit)
{
	const struct host_identity *host = &doctor->host;
	printer_line(printer, TONE_STRONG, "%s, %s, %s, %s display", host->cpu ? host->cpu : "Unknown CPU",
	             format_count((uint64_t)host->cpu_count, "core").text,
	             format_bytes((double)host->memory_bytes).text, display_names[doctor->display]);
	figures_add_host(printer, &doctor->metrics, doctor->governor);
	figures_add_gpu(printer, &doctor->metrics, NULL);
	if (printer_is_brief(printer)) {
		printer_gap(printer);
		list_probes(printer, doctor, true);
		list_probes(printer, doctor, false);
	} else {
		add_probes(printer, doctor, true);
		add_probes(printer, doctor, false);
	}
	printer_findings(printer, &doctor->findings);
	printer_gap(printer);
	printer_statement(printer, is_fit ? TONE_GOOD : TONE_BAD,
	                  is_fit ? "This host is fit to measure on."
	                         : "This host is not fit for absolute figures now.");
}

static int doctor(char **arguments)
{
	struct settings settings = {.duration_ns = SECOND_NS};
	struct doctor doctor;
	struct error error;
	if (!options_parse_alone(&doctor_command, arguments, &settings, &error))
		return output_error(&error);
	interrupt_install();
	doctor_check_host(settings.duration_ns, settings.headless, &doctor);
	bool is_fit = findings_status(&doctor.findings) == SEVERITY_NOTE;
	int exit_code = EXIT_CHECK_FAILED;
	if (interrupt_count())
		exit_code = EXIT_INTERRUPTED;
	else if (is_fit)
		exit_code = EXIT_DONE;
	if (settings.output.json) {
		exit_code = output_print_json(doctor_to_json(&doctor), exit_code);
	} else {
		struct printer printer = output_printer();
		printer.is_verbose = settings.output.verbose;
		doctor_report(&printer, &doctor, is_fit);
		exit_code = output_print(&printer, exit_code);
	}
	doctor_finish(&doctor);
	return exit_code;
}

static const struct option own_options[] = {
	{"duration", "T", option_duration, offsetof(struct settings, duration_ns),
         "How long to sample; by default 1s.", .min = 1},
	{"headless", NULL, option_flag, offsetof(struct settings, headless),
         "Leave the display out, as runs will have their own."},
	{0},
};

const struct command doctor_command = {
	.name = "doctor",
	.summary = "Say whether this host is fit to measure on, and which probes work",
	.operands = "",
	.description = "Runs the host checks without a workload. Exits with 1 if the host is unfit.",
	.groups =
		(const struct option_group[]){
			{"Options", own_options, 0},
			{NULL, print_options, offsetof(struct settings, output)},
			{NULL, detail_options, offsetof(struct settings, output)},
			{0},
		},
	.run = doctor,
};
