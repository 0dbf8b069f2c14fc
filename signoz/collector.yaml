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

processors:
  # SigNoz rounds whole numbers past 2^53, so those from 9e15 up become text. It keeps an event's as text already.
  # OTTL has no loop, so this writes a line for each attribute, and turns the lines with such a number into JSON.
  # Texts are emptied first, so that a prompt cannot pass for a line.
  transform/exact_integers:
    error_mode: ignore
    trace_statements:
      # SigNoz flattens a span's maps, and keeps its arrays as text. So the arrays are emptied, and the rest is flattened.
      - set(span.cache["flat"], span.attributes)
      - truncate_all(span.cache["flat"], 0)
      - set(span.cache["arrays"], ToKeyValueString(span.cache["flat"], "\t", "\n"))
      - replace_pattern(span.cache["arrays"], "(?m)^([^\"\\\\[:cntrl:]]+)\t\\[.*|.+", "\"$$1\":\"\",")
      - merge_maps(span.cache["flat"], ParseJSON(Format("{%s\"\":\"\"}", [span.cache["arrays"]])), "update")
      # Level by level at first, since in one go it leaves a dot out of the names in an array of arrays.
      - &one_level flatten(span.cache["flat"], depth=1)
      - *one_level
      - *one_level
      - *one_level
      - *one_level
      - flatten(span.cache["flat"])
      - set(span.cache["all"], span.cache["flat"])
      - truncate_all(span.cache["all"], 0)
      - set(span.cache["lines"], ToKeyValueString(span.cache["all"], "\t", "\n"))
      - replace_pattern(span.cache["lines"], "(?m)^([^\"\\\\[:cntrl:]]+)\t(-?(?:9\\d{15}|\\d{17,}))$$|.+", "\"$$1\":\"$$2\",")
      # What was emptied comes back. A span with no such number is left as it is.
      - merge_maps(span.cache["flat"], span.attributes, "update")
      - merge_maps(span.cache["flat"], ParseJSON(Format("{%s\"\":\"\"}", [span.cache["lines"]])), "update")
      - set(span.attributes, span.cache["flat"]) where IsMatch(span.cache["lines"], "\\d")
    log_statements:
      - set(log.cache["all"], log.attributes)
      - truncate_all(log.cache["all"], 0)
      - set(log.cache["lines"], ToKeyValueString(log.cache["all"], "\t", "\n"))
      - replace_pattern(log.cache["lines"], "(?m)^([^\"\\\\[:cntrl:]]+)\t(-?(?:9\\d{15}|\\d{17,}))$$|.+", "\"$$1\":\"$$2\",")
      - merge_maps(log.attributes, ParseJSON(Format("{%s\"\":\"\"}", [log.cache["lines"]])), "update")
  # SigNoz drops what is over 15 days old, and reports success. This leaves what is over 14, for Truecount.
  filter/only_old:
    traces:
      span:
        - span.start_time > Now() - Duration("336h")
    logs:
      log_record:
        - log.attributes["gen_ai.evaluation.name"] == nil
        - log.time > Now() - Duration("336h")
        # With no time, SigNoz goes by the observed time, and with neither by its own clock.
        - log.time_unix_nano == 0 and log.observed_time > Now() - Duration("336h")
        - log.time_unix_nano == 0 and log.observed_time_unix_nano == 0

exporters:
  clickhousetraces:
    datasource: tcp://clickhouse:9000/signoz_traces
    use_new_schema: true
    timeout: 45s
    # The `batch` processor answers the sender at once, and loses what it holds when it stops. This queue
    # batches too, but answers only when ClickHouse has the rows. When it is full, senders are told to retry.
    # A queue on disk would answer sooner, but a kill as it starts loses requests that it had acknowledged.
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
  otlp_http/truecount:
    endpoint: http://truecount:8420
    headers:
      Authorization: Bearer ${env:TRUECOUNT_WRITE_TOKEN:-}
    timeout: 70s
    # With no queue the sender gets Truecount's own answer, and no batch grows past its limit.
    sending_queue:
      enabled: false

service:
  pipelines:
    traces:
      receivers: [otlp]
      processors: [transform/exact_integers]
      exporters: [clickhousetraces]
    logs:
      receivers: [otlp]
      processors: [transform/exact_integers]
      exporters: [clickhouselogsexporter]
    traces/old: &old
      receivers: [otlp]
      processors: [filter/only_old]
      exporters: [otlp_http/truecount]
    logs/old: *old
    metrics:
      receivers: [otlp]
      exporters: [signozclickhousemetrics]
