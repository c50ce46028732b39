/* Writes and reads the parts that all kinds of result share. A `put` adds keys, and a `get` reads them. */
#pragma once

#include "formats/json/json.h"
#include "model/authority.h"
#include "model/comparison.h"
#include "model/experiments.h"
#include "model/findings.h"
#include "model/frames.h"
#include "model/identity.h"
#include "model/metrics.h"
#include "model/summaries.h"

/* The `put` writes both "status" and "findings". */
void json_put_findings(json_t *object, const struct findings *findings);
bool json_get_findings(const json_t *object, struct findings *findings, struct error *error);

/* The findings alone, under `key`. */
void json_put_finding_list(json_t *object, const char *key, const struct findings *findings);
bool json_get_finding_list(const json_t *object, const char *key, struct findings *findings,
                           struct error *error);

/* Numbers by name, under `key`. */
void json_put_figures(json_t *object, const char *key, const struct metrics *metrics);
bool json_get_figures(const json_t *object, const char *key, struct metrics *metrics, struct error *error);
void json_put_metrics(json_t *object, const struct metrics *metrics);
bool json_get_metrics(const json_t *object, struct metrics *metrics, struct error *error);

void json_put_host(json_t *object, const struct host_identity *host);
bool json_get_host(const json_t *object, struct host_identity *host, struct error *error);

void json_put_revision(json_t *object, const struct tree_identity *source);
bool json_get_revision(const json_t *object, struct tree_identity *source, struct error *error);

void json_put_length(json_t *object, const struct length *length);
bool json_get_length(const json_t *object, struct length *length, struct error *error);

void json_put_authority(json_t *object, struct authority authority);
bool json_get_authority(const json_t *object, struct authority *authority, struct error *error);

void json_put_strings(json_t *object, const char *key, const struct strings *strings);
bool json_get_strings(const json_t *object, const char *key, struct strings *strings, struct error *error);

/* NAME=value strings as an object. */
void json_put_assignments(json_t *object, const char *key, const struct strings *assignments);
bool json_get_assignments(const json_t *object, const char *key, struct strings *assignments,
                          struct error *error);

/* The fields of the object under `key`, if there is one. */
bool json_get_nested(const json_t *object, const char *key, const struct json_field *fields, void *into,
                     struct error *error);

/* Returns an object with the summary's median, min, max, spread and samples. */
json_t *json_summary(const struct summary *summary);

/* An interval is an array of two numbers, or null if either is not finite. */
json_t *json_interval(double low, double high);
bool json_get_interval(const json_t *object, const char *key, double *low, double *high, struct error *error);
/* Finds the index of the arm that is named under `key`. */
bool json_get_arm(const json_t *object, const char *key, const struct comparison *comparison, size_t *arm,
                  struct error *error);

/* The names of the bits that are set, as an array that is left out where it is empty. */
void json_put_choices(json_t *object, const char *key, unsigned bits, const char *const *names, size_t count);
/* Names that this version does not know are passed over. */
unsigned json_get_choices(const json_t *object, const char *key, const char *const *names, size_t count);
void json_put_experiments(json_t *object, const struct experiments *experiments);
/* Those of a later release are left out. */
struct experiments json_get_experiments(const json_t *object);
