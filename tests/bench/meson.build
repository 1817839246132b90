executable('read-trace', 'read_trace.c', dependencies: internals)
