/* A suite's report as JUnit XML: a test case a scenario. */
#include <stdlib.h>

#include "base/escape.h"
#include "base/memory.h"
#include "formats/json/suite_json.h"
#include "model/metrics.h"

static void add_attribute(struct text *xml, const char *name, const char *value)
{
	AUTO_FREE char *escaped = value ? escape_xml(value) : NULL;
	if (escaped)
		text_printf(xml, " %s=\"%s\"", name, escaped);
}

static void add_element(struct text *xml, const char *name, struct text *content)
{
	AUTO_FREE char *escaped = escape_xml(text_string(content));
	if (content->length > 0)
		text_printf(xml, "      <%s>%s</%s>\n", name, escaped, name);
	text_finish(content);
}

static void add_case(struct text *xml, const struct scenario_result *scenario)
{
	struct text lines = {0};
	text_add(xml, "    <testcase");
	add_attribute(xml, "name", scenario->id);
	add_attribute(xml, "classname", scenario->owner ? scenario->owner : "framelab");
	text_printf(xml, " time=\"%.3f\">\n", (double)scenario->elapsed_ns / 1e9);
	if (scenario->status != SCENARIO_PASSED) {
		text_add(xml, scenario->status == SCENARIO_FAILED ? "      <failure" : "      <skipped");
		add_attribute(xml, "message", scenario->reason);
		text_add(xml, "/>\n");
	}
	for (size_t i = 0; i < scenario->summary_count; i++) {
		const struct summary *summary = &scenario->summaries[i];
		if (!metric_is_circumstantial(summary->name))
			text_printf(&lines, "%s = %.9g%s\n", summary->name, summary->median,
			            summary->is_notable ? " (notable)" : "");
	}
	add_element(xml, "system-out", &lines);
	for (size_t i = 0; i < scenario->findings.count; i++) {
		const struct finding *finding = &scenario->findings.items[i];
		text_printf(&lines, "%s: %s %s\n", finding->code, finding->message, finding->hint);
	}
	add_element(xml, "system-err", &lines);
	text_add(xml, "    </testcase>\n");
}

char *suite_to_junit(const struct suite_report *report)
{
	struct text xml = {0};
	text_add(&xml,
	         "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n  <testsuite name=\"framelab\"");
	text_printf(&xml, " tests=\"%zu\" failures=\"%zu\" errors=\"0\" skipped=\"%zu\" time=\"%.3f\"",
	            report->scenario_count, suite_count(report, SCENARIO_FAILED),
	            suite_count(report, SCENARIO_SKIPPED), (double)report->elapsed_ns / 1e9);
	add_attribute(&xml, "timestamp", report->started);
	add_attribute(&xml, "hostname", report->host.name);
	text_add(&xml, ">\n");
	for (size_t i = 0; i < report->scenario_count; i++)
		add_case(&xml, &report->scenarios[i]);
	text_add(&xml, "  </testsuite>\n</testsuites>\n");
	return text_take(&xml);
}
