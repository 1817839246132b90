library_sources += files('monitor.c')
