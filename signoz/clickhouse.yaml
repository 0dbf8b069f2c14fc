listen_host: 0.0.0.0
logger:
  level: warning
  console: true
# SigNoz expects a cluster of this name.
remote_servers:
  cluster:
    shard:
      replica:
        host: clickhouse
        port: 9000
zookeeper:
  node:
    host: keeper
    port: 9181
macros:
  shard: "01"
  replica: "01"
distributed_ddl:
  path: /clickhouse/task_queue/ddl
backups:
  allowed_path: /var/lib/clickhouse/backups/
# Counting runs small queries all day, and this log of them has no limit by default.
query_log:
  ttl: event_date + INTERVAL 3 DAY DELETE
