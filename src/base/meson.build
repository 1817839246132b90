library_sources += files('buffer.c', 'error.c', 'text.c')
