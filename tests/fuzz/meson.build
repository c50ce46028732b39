engine = get_option('fuzzer') ? {'link_args': '-fsanitize=fuzzer'} : {'sources': 'replay.c'}
executable('fuzz', 'targets.c', dependencies: [host, cli], kwargs: engine)
