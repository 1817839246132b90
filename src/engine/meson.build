library_sources += files('engine.c', 'queue.c', 'replay.c')
