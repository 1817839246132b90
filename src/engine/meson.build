library_sources += files('queue.c', 'replay.c')
