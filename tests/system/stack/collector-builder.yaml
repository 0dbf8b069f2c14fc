# The parts of SigNoz's collector that the stack uses, and the OTLP exporters of the release that it is built on.
dist:
  name: collector
  output_path: .
receivers:
  - gomod: go.opentelemetry.io/collector/receiver/otlpreceiver v0.144.0
processors:
  - gomod: github.com/open-telemetry/opentelemetry-collector-contrib/processor/filterprocessor v0.144.0
  - gomod: github.com/open-telemetry/opentelemetry-collector-contrib/processor/transformprocessor v0.144.0
exporters:
  - gomod: go.opentelemetry.io/collector/exporter/otlpexporter v0.144.0
  - gomod: go.opentelemetry.io/collector/exporter/otlphttpexporter v0.144.0
  - gomod: &signoz github.com/SigNoz/signoz-otel-collector v0.144.9
    import: github.com/SigNoz/signoz-otel-collector/exporter/clickhousetracesexporter
  - gomod: *signoz
    import: github.com/SigNoz/signoz-otel-collector/exporter/clickhouselogsexporter
  - gomod: *signoz
    import: github.com/SigNoz/signoz-otel-collector/exporter/signozclickhousemetrics
providers:
  - gomod: go.opentelemetry.io/collector/confmap/provider/fileprovider v1.50.0
  - gomod: go.opentelemetry.io/collector/confmap/provider/envprovider v1.50.0
# As in SigNoz's own go.mod.
replaces:
  - github.com/ClickHouse/ch-go => github.com/SigNoz/ch-go v0.66.0-dd-sketch
  - github.com/ClickHouse/clickhouse-go/v2 => github.com/SigNoz/clickhouse-go/v2 v2.36.0-dd-sketch
  - github.com/segmentio/ksuid => github.com/signoz/ksuid v1.0.4
  - go.opencensus.io => go.opencensus.io v0.23.0
