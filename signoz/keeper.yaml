# SigNoz runs all its DDL ON CLUSTER, which needs a Keeper even on one node.
listen_host: 0.0.0.0
logger:
  level: warning
  console: true
keeper_server:
  tcp_port: 9181
  server_id: 0
  log_storage_path: /var/lib/clickhouse-keeper/log
  snapshot_storage_path: /var/lib/clickhouse-keeper/snapshots
  raft_configuration:
    server:
      id: 0
      hostname: keeper
      port: 9234
