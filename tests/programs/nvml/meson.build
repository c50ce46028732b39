shared_library('nvidia-ml', 'stand_in.c', soversion: 1, include_directories: source_root, kwargs: plain)
