sdk_source = files('trace.c')
sdk_library = both_libraries('framelab-trace', sdk_source,
  include_directories: public_headers,
  dependencies: dependency('dl'),
  gnu_symbol_visibility: 'hidden',
  override_options: ['b_sanitize=none'],
  soversion: 1,
  install: true,
)
sdk = declare_dependency(link_with: sdk_library.get_static_lib(), include_directories: public_headers)
install_headers(meson.project_source_root() / 'include/framelab/trace.h', subdir: 'framelab')
import('pkgconfig').generate(sdk_library, description: 'Scopes, counters and frame marks for framelab')
configure_file(
  input: 'framelab-config.cmake.in',
  output: 'framelab-config.cmake',
  configuration: {
    'LIBDIR': get_option('prefix') / get_option('libdir'),
    'INCLUDEDIR': get_option('prefix') / get_option('includedir'),
  },
  install_dir: get_option('libdir') / 'cmake/framelab',
)
