#include <benchmark/benchmark.h>

#include <vector>

static void fill_vector(benchmark::State &state)
{
	for (auto _ : state) {
		std::vector<int> values(state.range(0), 1);
		benchmark::DoNotOptimize(values.data());
	}
	state.SetItemsProcessed(state.iterations() * state.range(0));
}

BENCHMARK(fill_vector)->Arg(64)->Arg(4096)->Unit(benchmark::kMicrosecond);
