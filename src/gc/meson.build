library_sources += files('record.c', 'shape.c', 'totals.c')
