project('framelab', 'c',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>=0.63',
  default_options: ['c_std=gnu17', 'warning_level=2', 'buildtype=debugoptimized'],
)

compiler = meson.get_compiler('c')
add_project_arguments('-D_GNU_SOURCE', language: 'c')
add_project_arguments(compiler.get_supported_arguments(
  '-Wno-unused-parameter', '-Wno-missing-field-initializers', '-Wshadow', '-Wformat=2', '-Wno-format-nonliteral',
  '-Wmissing-prototypes', '-Wstrict-prototypes', '-Wundef', '-Wvla',
), language: 'c')

if get_option('b_sanitize') != 'none'
  add_project_arguments('-fno-sanitize-recover=all', language: 'c')
endif

if get_option('fuzzer')
  # Clang's pointer check also reports NULL + 0, the end of an empty array. tests/fuzz/overflow.c lets only that pass.
  add_project_arguments('-fsanitize=fuzzer-no-link', '-fsanitize-recover=pointer-overflow', language: 'c')
endif

# What only framelab itself starts or injects. It is found relative to the command, so a tree can be moved.
private_folder = get_option('libdir') / 'framelab'

inject_32_bit = get_option('inject_32_bit')
# Old games keep their stack aligned to 4 bytes only. -Wpsabi would remark on each 64-bit atomic.
arguments_32_bit = ['-m32', '-mstackrealign', '-Wno-psabi']
if inject_32_bit and (host_machine.cpu_family() != 'x86_64' or
                      not compiler.links('#include <errno.h>\nint main(void) { return errno; }', args: '-m32'))
  error('-Dinject_32_bit=true needs x86-64 and a compiler that can build with -m32; on Debian, install gcc-multilib')
endif

public_headers = include_directories('include')
subdir('src')

framelab = executable('framelab', 'src/cli/main.c', dependencies: [cli, host], install: true)

if not meson.is_cross_build()
  meson.add_install_script(find_program('sh'), '-c', '"$0" manual "$MESON_INSTALL_DESTDIR_PREFIX/$1"',
                           framelab.full_path(), get_option('datadir'))
endif

install_data('docs/manifest.schema.json', install_dir: get_option('datadir') / 'framelab')

if get_option('tests')
  subdir('tests')
endif
