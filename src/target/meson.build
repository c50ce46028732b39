# This folder of the build tree is laid out as the installed private folder is.

# A sanitizer's run-time library cannot be loaded into a program that lacks it. Traps need none.
injected_arguments = get_option('b_sanitize') == 'none' ? [] : [
  '-fsanitize=undefined', '-fsanitize-undefined-trap-on-error',
]
# The hooks run cold, just after a swap, where each call between files costs a cache miss.
whole_program = compiler.get_id() == 'gcc' and injected_arguments == [] ? ['-flto'] : []
injected = {
  'include_directories': [source_root, public_headers],
  'c_args': injected_arguments + whole_program,
  'link_args': ['-Wl,-z,nodelete', '-Wl,-z,now'] + (whole_program == [] ? [] : ['-flto', '-flto-partition=one']),
  'gnu_symbol_visibility': 'hidden',
  'override_options': ['b_sanitize=none'],
  'dependencies': [
    dependency('dl'),
    dependency('threads'),
    dependency('gl').partial_dependency(compile_args: true, includes: true),
    dependency('egl').partial_dependency(compile_args: true, includes: true),
    dependency('vulkan').partial_dependency(compile_args: true, includes: true),
  ],
  'install': true,
  'install_dir': private_folder,
  'install_rpath': '$ORIGIN',
}

hooks = shared_library('framelab-hooks',
  'gl/context.c',
  'gl/dlsym.c',
  'gl/egl.c',
  'gl/glx.c',
  'gl/hooks.c',
  'gl/labels.c',
  'gl/offscreen.c',
  'gl/resets.c',
  'gl/screenshot.c',
  'libc.c',
  'recorder/children.c',
  'recorder/events.c',
  'recorder/pictures.c',
  'recorder/recorder.c',
  'recorder/tools.c',
  'sdk/connect.c',
  'tally/tally.c',
  'vulkan/devices.c',
  'vulkan/frames.c',
  'vulkan/labels.c',
  'vulkan/layer.c',
  'vulkan/objects.c',
  'vulkan/screenshot.c',
  'vulkan/timer.c',
  kwargs: injected,
)
shared_library('framelab-offscreen', 'gl/offscreen_exports.c', link_with: hooks, kwargs: injected)
clock_sources = files('clock/pin.c', 'clock/reads.c', 'clock/shift.c', 'clock/waits.c', 'libc.c')
shared_library('framelab-clock', clock_sources, kwargs: injected)
shared_library('framelab-pinned', clock_sources, 'clock/polls.c', 'clock/seeds.c', kwargs: injected)
shared_library('framelab-markers', 'markers/redirect.c', 'libc.c', kwargs: injected)
stack_sources = files('libc.c', 'tally/stacks.c', 'tally/tally.c')
shared_library('framelab-allocs', 'heap/allocs.c', stack_sources, kwargs: injected)
shared_library('framelab-locks', 'heap/locks.c', stack_sources, kwargs: injected)
shared_library('framelab-virgl', 'virgl/guest.c', 'virgl/host.c', 'virgl/slices.c', 'libc.c', 'tally/tally.c',
  kwargs: injected)

wrappers = custom_target('wrappers',
  output: ['gl_wrappers_1.c', 'gl_wrappers_2.c', 'vulkan_wrappers.c'],
  command: [find_program('python3'), '-B', '-m', 'generate', get_option('gl_registry'), get_option('vulkan_registry'),
            '@OUTPUT@'],
  env: {'PYTHONPATH': meson.current_source_dir() / 'calls'},
  depend_files: files('calls/generate/__main__.py', 'calls/generate/gl.py', 'calls/generate/registry.py',
                      'calls/generate/vulkan.py'),
)
# Thousands of small functions, which gain nothing from the slow optimisations.
shared_library('framelab-calls',
  'calls/calls.c', 'calls/gl_state.c', 'calls/gl_timer.c', 'calls/gl_work.c', 'calls/vulkan_work.c', 'libc.c',
  'tally/tally.c',
  link_whole: static_library('wrappers', wrappers,
    c_args: ['-O1', '-g0'],
    include_directories: source_root,
    gnu_symbol_visibility: 'hidden',
    override_options: ['b_sanitize=none'],
    dependencies: injected['dependencies'],
  ),
  link_with: hooks,
  kwargs: injected + {
    'c_args': injected['c_args'] + '-DCALLS_LIBRARY',
    'link_args': injected['link_args'] + '-Wl,-Bsymbolic-functions',
  },
)

# Its memory counts towards the program's peak until the exec, so it stays small in every build.
executable('run-keeper', keeper_sources,
  include_directories: source_root,
  c_args: injected_arguments,
  dependencies: maths,
  override_options: ['b_sanitize=none'],
  install: true,
  install_dir: private_folder,
)

subdir('vulkan/implicit_layer.d')
subdir('sdk')
