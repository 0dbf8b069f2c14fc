# No sampling: a trace that is dropped here is spend that is never counted.
receivers:
  otlp:
    protocols:
      # Both take 64 MiB, as Truecount's own receiver does. A batch with prompts soon passes gRPC's usual 4.
      grpc:
        endpoint: 0.0.0.0:4317
        max_recv_msg_size_mib: 64
      http:
        endpoint: 0.0.0.0:4318
        max_request_body_size: 67108864

exporters:
  clickhousetraces:
    datasource: tcp://clickhouse:9000/signoz_traces
    use_new_schema: true
    timeout: 45s
    # The `batch` processor answers the sender at once, and loses what it holds when it stops. This queue
    # batches too, but answers only when ClickHouse has the rows. When it is full, senders are told to retry.
    sending_queue: &answer_when_stored
      wait_for_result: true
      sizer: bytes
      queue_size: 536870912
      batch:
        sizer: items
        min_size: 500
        flush_timeout: 200ms
  clickhouselogsexporter:
    # This exporter reports success for a batch that ClickHouse refuses for too many partitions or parts.
    dsn: tcp://clickhouse:9000/signoz_logs?max_partitions_per_insert_block=0&parts_to_throw_insert=1000000
    use_new_schema: true
    timeout: 45s
    sending_queue: *answer_when_stored
  signozclickhousemetrics:
    dsn: tcp://clickhouse:9000/signoz_metrics
    timeout: 45s
    sending_queue: *answer_when_stored

service:
  pipelines:
    traces:
      receivers: [otlp]
      exporters: [clickhousetraces]
    logs:
      receivers: [otlp]
      exporters: [clickhouselogsexporter]
    metrics:
      receivers: [otlp]
      exporters: [signozclickhousemetrics]
