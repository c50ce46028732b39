#include "model/gate.h"

#include <stdlib.h>

const char *const gate_outcome_names[GATE_OUTCOME_COUNT] = {"passed",  "improved",    "inconclusive",
                                                            "changed", "unconfirmed", "regressed"};

size_t gate_scenario_count(const struct gate_scenario *scenario, enum gate_outcome outcome)
{
	size_t count = 0;
	for (size_t i = 0; i < scenario->check_count; i++)
		count += scenario->checks[i].outcome == outcome;
	for (size_t i = 0; i < scenario->budget_count; i++)
		count += scenario->budgets[i].outcome == outcome;
	return count;
}

size_t gate_count(const struct gate *gate, enum scenario_status status)
{
	size_t count = 0;
	for (size_t i = 0; i < gate->scenario_count; i++)
		count += gate->scenarios[i].status == status;
	return count;
}

void gate_scenario_finish(struct gate_scenario *scenario)
{
	for (size_t i = 0; i < scenario->check_count; i++)
		free(scenario->checks[i].metric);
	for (size_t i = 0; i < scenario->budget_count; i++)
		free(scenario->budgets[i].metric);
	free(scenario->checks);
	free(scenario->budgets);
	free(scenario->id);
	free(scenario->reason);
	strings_finish(&scenario->comparisons);
	findings_finish(&scenario->findings);
	*scenario = (struct gate_scenario){0};
}

void gate_finish(struct gate *gate)
{
	for (size_t i = 0; i < gate->scenario_count; i++)
		gate_scenario_finish(&gate->scenarios[i]);
	free(gate->scenarios);
	free(gate->started);
	free(gate->base);
	free(gate->head);
	free(gate->calibration);
	host_identity_finish(&gate->host);
	findings_finish(&gate->findings);
	*gate = (struct gate){0};
}
