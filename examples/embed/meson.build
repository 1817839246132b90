executable('reader', 'reader.c', dependencies: gcmon_dep)
executable('host', 'host.c', dependencies: [gcmon_dep, lua])
