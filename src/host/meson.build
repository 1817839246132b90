library_sources += files(
  'describe.c',
  'feed.c',
  'mail.c',
  'messages.c',
  'notices.c',
  'run.c',
  'settings.c',
  'setup.c',
)
