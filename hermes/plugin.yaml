# Written by `npm run generate`.
name: colony_memory
version: "0.2.0"
description: "Versioned, verified backups of an AI agent's memory"
kind: standalone
optional_env:
  - COLONY_MEMORY_BIN
  - COLONY_MEMORY_AUTO_BACKUP
  - COLONY_MEMORY_AUTO_RESTORE
  - COLONY_MEMORY_API_KEY
  - COLONY_API_KEY
  - COLONY_MEMORY_API_BASE
  - COLONY_API_BASE
  - COLONY_MEMORY_VAULT
  - COLONY_MEMORY_HOME
  - COLONY_MEMORY_CONFIG
  - COLONY_MEMORY_LABEL
  - COLONY_MEMORY_MACHINE
  - COLONY_MEMORY_RUNTIME
  - COLONY_MEMORY_SESSION
  - COLONY_MEMORY_BRIEF
  - COLONY_MEMORY_HEARTBEAT
  - COLONY_MEMORY_FORMAT
  - COLONY_MEMORY_DIR
  - COLONY_MEMORY_SECRET
  - COLONY_MEMORY_SECRET_FILE
  - COLONY_MEMORY_RECIPIENTS
  - COLONY_MEMORY_SIGNING_SEED
  - COLONY_MEMORY_TRUST
  - COLONY_MEMORY_TIMEOUT
  - COLONY_MEMORY_MODE
  - COLONY_MEMORY_MODEL
  - COLONY_MEMORY_MAX_FACT_BYTES
  - COLONY_MEMORY_MAX_FACTS_PER_HOUR
  - COLONY_MEMORY_CHAIN_IDENTITY
  - COLONY_MEMORY_AUTO_PRUNE_KEEP
  - COLONY_MEMORY_AUTO_EXTENSIONS
  - COLONY_MEMORY_S3_ACCESS_KEY_ID
  - COLONY_MEMORY_S3_SECRET_ACCESS_KEY
  - COLONY_MEMORY_S3_SESSION_TOKEN
  - COLONY_MEMORY_S3_REGION
  - COLONY_MEMORY_S3_ENDPOINT_URL
  - COLONY_MEMORY_S3_ENDPOINT
provides_tools:
  - colony_memory_backup
  - colony_memory_restore
  - colony_memory_latest
  - colony_memory_prune
  - colony_memory_status
  - colony_memory_list_snapshots
  - colony_memory_search
  - colony_memory_write
  - colony_memory_recall
provides_hooks:
  - on_session_start
  - on_session_reset
  - on_session_end
  - on_session_finalize
