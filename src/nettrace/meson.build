library_sources += files('events.c', 'foreign.c', 'framing.c', 'map.c', 'nettrace.c', 'order.c', 'tables.c')
