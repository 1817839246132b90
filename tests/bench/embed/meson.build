executable('poll-snapshot', 'poll_snapshot.c', dependencies: [gcmon_dep, dependency('threads')])
