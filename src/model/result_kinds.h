/* Lists the kinds of result that have a folder of their own, and the files in each. */
#pragma once

#define BISECT_JSON "bisect.json"
#define COMPARISON_JSON "comparison.json"
#define DIAGNOSIS_JSON "diagnosis.json"
#define GATE_JSON "gate.json"
#define IMAGE_DIFF_JSON "image-diff.json"
#define INSPECTION_JSON "inspection.json"
#define INSPECTION_HTML "inspection.html"
#define REPORT_JSON "report.json"
#define RUN_JSON "run.json"
#define RECORDING_JSON "recording.json"
#define WORKLOADS_JSON "workloads.json"
#define PROGRAM_TRACE "program.trace"
#define OUTPUT_LOG "output.log"
#define OUTPUT_KEPT_BYTES (UINT64_C(256) << 20)

/* A diagnosis has a comparison.json too, and an inspection a run.json, so they come first where a folder's
 * kind is looked for. */
enum result_kind {
	RESULT_DIAGNOSIS,
	RESULT_COMPARISON,
	RESULT_INSPECTION,
	RESULT_RUN,
	RESULT_SUITE,
	RESULT_GATE,
	RESULT_BISECTION,
	RESULT_IMAGE_DIFF,
	RESULT_WORKLOADS,
	RESULT_KIND_COUNT
};

struct result_layout {
	const char *name; /* the JSON's "kind" */
	const char *json;
	/* The others are globs. */
	const char *fixed;    /* the names that are known before it is made */
	const char *numbered; /* the other names, and their folders */
	const char *inner;    /* the folders of the results within it; may be NULL */
};

extern const struct result_layout result_kinds[RESULT_KIND_COUNT];

/* Returns RESULT_KIND_COUNT for any other name. */
enum result_kind result_kind_named(const char *name);
