# Cortex's settings, each at its default. Copy this file to CORTEX_HOME (~/.cortex), change what you need, and run
# `cortexctl stop`: the next client starts the daemon with the new values.
# A variable overrides the file: CORTEX_SEARCH_VECTOR=false sets search.vector.

logging:
  # debug, info, warning or error. The log is cortexd.log, 1 MiB at most, with one older file kept.
  level: info

memory:
  # In bytes, up to 1048576. Longer content is refused, never cut.
  max_observation_length: 262144
  # A save that repeats a note this young counts as that note. A number with s, m, h or d; 0 turns it off.
  dedupe_window: 15m

search:
  # How many results a search gives unless it asks for another number.
  default_limit: 10
  # How many it may ask for.
  max_limit: 100
  # Search by meaning as well as by keywords. With false, the embedding model is neither downloaded nor loaded.
  vector: true

history:
  # Folders of transcripts to keep reading, besides those that `cortexctl setup` added. Example: [~/.codex/sessions]
  # In CORTEX_HISTORY_FOLDERS, put colons between them.
  folders: []

brief:
  # The budget for what an agent is told as a session starts, up to 2500. 0 turns the brief off.
  tokens: 600
