cmake_minimum_required(VERSION 3.21)
project(example_engine C)

add_executable(kernels kernels.c)
add_executable(renderer renderer.c)

option(WITH_GOOGLE_BENCHMARK "Build the benchmarks that need Google Benchmark" OFF)
if(WITH_GOOGLE_BENCHMARK)
  enable_language(CXX)
  find_package(benchmark REQUIRED)
  add_executable(containers containers.cc)
  target_link_libraries(containers benchmark::benchmark_main)
endif()
