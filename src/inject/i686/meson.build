# The same libraries for 32-bit programs. The folder has the name that their loader gives to $PLATFORM.

if not compiler.has_header_symbol('time.h', '__USE_TIME_BITS64',
                                  args: ['-m32', '-D_TIME_BITS=64', '-D_FILE_OFFSET_BITS=64'])
  error('-Dinject_32_bit=true needs glibc 2.34 or later')
endif
versions = ['-Wl,--version-script=' + meson.current_source_dir() / 'versions.map']
versions += compiler.get_supported_link_arguments('-Wl,--undefined-version')

built_32_bit = {}
foreach name, library : libraries
  parts = []
  if library.has_key('timed')
    parts += static_library(name + '-time64', library['timed'],
      c_args: injected_arguments + old_glibc + arguments_32_bit + ['-D_TIME_BITS=64', '-DLIBC_TIME64'],
      kwargs: part)
  endif
  if library.has_key('has_wrappers')
    parts += static_library('wrappers', wrappers, c_args: wrapper_arguments + arguments_32_bit, kwargs: part)
  endif
  built_32_bit += {name: shared_library('framelab-' + name, library['sources'], library.get('timed', []),
    link_whole: parts,
    link_with: library.has_key('needs_hooks') ? built_32_bit['hooks'] : [],
    link_depends: 'versions.map',
    kwargs: injected + {
      'c_args': injected['c_args'] + library.get('c_args', []) + arguments_32_bit,
      'link_args': injected['link_args'] + library.get('link_args', []) + arguments_32_bit + versions,
      'install_dir': private_folder / 'i686',
    },
  )}
endforeach

static_library('framelab-trace', sdk_source, c_args: arguments_32_bit, install: true,
  install_dir: private_folder / 'i686', kwargs: part)
