source_root = include_directories('.')

bindir_parts = (get_option('prefix') / get_option('bindir')).strip('/').split('/')
private_parts = (get_option('prefix') / private_folder).strip('/').split('/')
up = []
shared_parts = 0
foreach part : bindir_parts
  if up.length() == 0 and shared_parts < private_parts.length() and private_parts[shared_parts] == part
    shared_parts += 1
  else
    up += '..'
  endif
endforeach
down = []
foreach index : range(shared_parts, private_parts.length())
  down += private_parts[index]
endforeach

config = configuration_data()
config.set_quoted('FRAMELAB_VERSION', meson.project_version())
config.set_quoted('PRIVATE_FOLDER_FROM_BINDIR', '/'.join(['.'] + up + down))
configure_file(output: 'config.h', configuration: config)

base_sources = files(
  'base/error.c',
  'base/escape.c',
  'base/file.c',
  'base/interrupt.c',
  'base/memory.c',
  'base/process_tree.c',
  'base/redact.c',
  'base/text.c',
  'base/units.c',
  'base/words.c',
)

host_sources = files(
  'analyze/analysis.c',
  'analyze/backlog.c',
  'analyze/cap.c',
  'analyze/contrast.c',
  'analyze/frame_metrics.c',
  'analyze/host_checks.c',
  'analyze/motion.c',
  'analyze/pacing.c',
  'analyze/pictures.c',
  'analyze/sample_metrics.c',
  'analyze/setup_checks.c',
  'analyze/trends.c',
  'analyze/validity.c',
  'analyze/view_checks.c',
  'analyze/window.c',
  'base/pattern.c',
  'experiment/choices.c',
  'experiment/engine.c',
  'experiment/hooks.c',
  'experiment/live.c',
  'experiment/plan.c',
  'experiment/review.c',
  'experiment/schedules.c',
  'formats/appender.c',
  'formats/comparison_json.c',
  'formats/frames_csv.c',
  'formats/json.c',
  'formats/model_json.c',
  'formats/observations_json.c',
  'formats/result_folder.c',
  'formats/run_json.c',
  'formats/samples_csv.c',
  'formats/table.c',
  'launch/channel.c',
  'launch/display.c',
  'launch/executable.c',
  'launch/installation.c',
  'launch/process.c',
  'launch/target.c',
  'model/authority.c',
  'model/checkup.c',
  'model/comparison.c',
  'model/findings.c',
  'model/frames.c',
  'model/identity.c',
  'model/metrics.c',
  'model/observations.c',
  'model/pacing.c',
  'model/run.c',
  'model/samples.c',
  'report/charts.c',
  'report/comparison_report.c',
  'report/figures.c',
  'report/headline.c',
  'report/page.c',
  'report/progress.c',
  'report/run_details.c',
  'report/run_report.c',
  'run/collect.c',
  'run/conclude.c',
  'run/ending.c',
  'run/examine.c',
  'run/identify.c',
  'run/onlooker.c',
  'run/output.c',
  'run/output_checks.c',
  'run/run.c',
  'run/stored.c',
  'sample/battery.c',
  'sample/camera.c',
  'sample/cpu.c',
  'sample/cpufreq.c',
  'sample/disk.c',
  'sample/display_facts.c',
  'sample/drm.c',
  'sample/drm_device.c',
  'sample/fdinfo.c',
  'sample/gauges.c',
  'sample/machine.c',
  'sample/memory.c',
  'sample/nvml.c',
  'sample/others.c',
  'sample/overlap.c',
  'sample/pressure.c',
  'sample/processes.c',
  'sample/procfs.c',
  'sample/rapl.c',
  'sample/sampler.c',
  'sample/screen.c',
  'sample/temperature.c',
  'sample/throttle.c',
  'sample/watcher.c',
  'sample/window_state.c',
  'sample/x11.c',
  'sample/x11_windows.c',
  'stats/random.c',
  'stats/sequence.c',
  'stats/summary.c',
  'stats/trend.c',
)

cli_sources = files(
  'cli/ab.c',
  'cli/comparing.c',
  'cli/doctor.c',
  'cli/main.c',
  'cli/options.c',
  'cli/output.c',
  'cli/record.c',
  'cli/recording.c',
  'cli/report.c',
  'cli/run_options.c',
  'cli/watch.c',
)

maths = compiler.find_library('m')
host_libraries = [
  maths,
  dependency('threads'),
  dependency('dl'),
  dependency('jansson'),
  dependency('libpcre2-8'),
  dependency('libdw'),
  dependency('libelf'),
  dependency('xcb'),
  dependency('xcb-composite'),
  dependency('xcb-damage'),
  dependency('xcb-dpms'),
  dependency('xcb-randr'),
  dependency('xcb-res'),
  dependency('xcb-screensaver'),
  dependency('xcb-shm'),
]
host = declare_dependency(
  link_with: static_library('host', base_sources + host_sources, dependencies: host_libraries),
  include_directories: source_root,
  dependencies: host_libraries,
)

keeper_sources = files('launch/keeper/main.c') + base_sources
subdir('target')
