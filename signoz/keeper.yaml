# SigNoz runs all its DDL ON CLUSTER, which needs a Keeper even on one node.
listen_host: 0.0.0.0
logger:
  level: warning
  console: true
keeper_server:
  tcp_port: 9181
  server_id: 0
  # Run as root, Keeper refuses to start unless it owns the folder above these. The image gives
  # the volume's top to the user `clickhouse`, so `coordination` is one that Keeper makes itself.
  log_storage_path: /var/lib/clickhouse-keeper/coordination/log
  snapshot_storage_path: /var/lib/clickhouse-keeper/coordination/snapshots
  raft_configuration:
    server:
      id: 0
      hostname: keeper
      port: 9234
