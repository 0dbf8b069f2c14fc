# SigNoz and Truecount on one machine. docs/guides/stack.md describes the variables.
name: truecount

x-signoz-collector: &signoz-collector
  image: signoz/signoz-otel-collector:v0.144.8
  entrypoint: [/bin/sh, -c]
  environment: &migrations
    SIGNOZ_OTEL_COLLECTOR_CLICKHOUSE_DSN: tcp://clickhouse:9000
    SIGNOZ_OTEL_COLLECTOR_TIMEOUT: 10m

x-truecount: &truecount
  build: .
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-patient: &patient
  interval: 5s
  timeout: 5s
  retries: 12
  start_period: 3m

services:
  keeper:
    image: clickhouse/clickhouse-keeper:25.12.5
    restart: unless-stopped
    entrypoint: [/usr/bin/clickhouse-keeper, --config-file=/etc/clickhouse-keeper/keeper.yaml]
    volumes:
      - ./signoz/keeper.yaml:/etc/clickhouse-keeper/keeper.yaml:ro
      - keeper:/var/lib/clickhouse-keeper
    healthcheck:
      <<: *patient
      test: [CMD-SHELL, clickhouse-keeper-client -h localhost -p 9181 -q ls]

  clickhouse:
    image: &clickhouse clickhouse/clickhouse-server:25.12.5
    restart: unless-stopped
    hostname: clickhouse
    depends_on:
      keeper: {condition: service_healthy}
    environment:
      # The user `default` has no password, so never publish this service's ports.
      CLICKHOUSE_SKIP_USER_SETUP: "1"
    ulimits:
      nofile: {soft: 262144, hard: 262144}
    volumes:
      - ./signoz/clickhouse.yaml:/etc/clickhouse-server/config.d/signoz.yaml:ro
      - clickhouse:/var/lib/clickhouse
    healthcheck:
      <<: *patient
      test: [CMD, wget, --spider, -q, "http://127.0.0.1:8123/ping"]

  functions:
    image: *clickhouse
    restart: on-failure
    depends_on:
      clickhouse: {condition: service_healthy}
    entrypoint: [clickhouse-client, --host, clickhouse, --queries-file, /etc/functions.sql]
    volumes:
      - ./signoz/functions.sql:/etc/functions.sql:ro

  migrator:
    <<: *signoz-collector
    restart: on-failure
    depends_on:
      clickhouse: {condition: service_healthy}
    command:
      - >-
        /signoz-otel-collector migrate ready &&
        /signoz-otel-collector migrate bootstrap &&
        /signoz-otel-collector migrate sync up &&
        /signoz-otel-collector migrate async up

  signoz:
    image: signoz/signoz:v0.138.0
    restart: unless-stopped
    depends_on:
      functions: {condition: service_completed_successfully}
      migrator: {condition: service_completed_successfully}
    environment:
      SIGNOZ_TELEMETRYSTORE_CLICKHOUSE_DSN: tcp://clickhouse:9000
      SIGNOZ_SQLSTORE_SQLITE_PATH: /var/lib/signoz/signoz.db
      SIGNOZ_TOKENIZER_JWT_SECRET: ${SIGNOZ_JWT_SECRET:-for-this-machine-only}
      SIGNOZ_USER_ROOT_ENABLED: "true"
      SIGNOZ_USER_ROOT_EMAIL: &email ${TRUECOUNT_SIGNOZ_EMAIL:-admin@example.com}
      SIGNOZ_USER_ROOT_PASSWORD: &password ${TRUECOUNT_SIGNOZ_PASSWORD:-Truecount-local-1}
      SIGNOZ_STATSREPORTER_ENABLED: "false"
    ports: ["127.0.0.1:8080:8080"]
    volumes:
      - signoz:/var/lib/signoz
    healthcheck:
      <<: *patient
      test: [CMD, wget, --spider, -q, "http://127.0.0.1:8080/api/v1/health"]

  collector:
    <<: *signoz-collector
    restart: unless-stopped
    depends_on:
      migrator: {condition: service_completed_successfully}
    environment:
      <<: *migrations
      TRUECOUNT_WRITE_TOKEN: ${TRUECOUNT_WRITE_TOKEN:-}
    # No --manager-config: with it the OTLP ports stay closed until SigNoz sends pipelines.
    command:
      - >-
        /signoz-otel-collector migrate sync check &&
        exec /signoz-otel-collector --config=/etc/collector.yaml
    ports: ["127.0.0.1:4317:4317", "127.0.0.1:4318:4318"]
    volumes:
      - ./signoz/collector.yaml:/etc/collector.yaml:ro
    healthcheck:
      <<: *patient
      # The image has no wget or curl.
      test: [CMD, bash, -c, ": </dev/tcp/127.0.0.1/4318"]

  truecount:
    <<: *truecount
    restart: unless-stopped
    depends_on:
      migrator: {condition: service_completed_successfully}
    environment:
      TRUECOUNT_CLICKHOUSE_URL: http://clickhouse:8123
      TRUECOUNT_SIGNOZ: "true"
      TRUECOUNT_CONFIG: /etc/truecount/truecount.toml
      TRUECOUNT_SIGNOZ_UI: http://127.0.0.1:8080
      # Agents send to the collector.
      TRUECOUNT_OTLP_HTTP_PORT: "0"
      TRUECOUNT_OTLP_GRPC_PORT: "0"
      # It listens on the container's network, but is published on loopback only.
      TRUECOUNT_ALLOW_UNAUTHENTICATED: "true"
      # The name by which the collector sends what is too old for SigNoz.
      TRUECOUNT_ALLOW_HOST: truecount
      TRUECOUNT_READ_TOKEN: ${TRUECOUNT_READ_TOKEN:-}
      TRUECOUNT_WRITE_TOKEN: ${TRUECOUNT_WRITE_TOKEN:-}
      TRUECOUNT_ADMIN_TOKEN: ${TRUECOUNT_ADMIN_TOKEN:-}
    ports: ["127.0.0.1:8420:8420"]
    volumes:
      - ./signoz/service:/etc/truecount:ro
    healthcheck:
      <<: *patient
      test: [CMD, python, -c, "import http.client as h; c = h.HTTPConnection('127.0.0.1:8420'); c.request('GET', '/healthz'); assert c.getresponse().status == 200"]

  provision:
    <<: *truecount
    restart: on-failure:3
    depends_on:
      signoz: {condition: service_healthy}
      truecount: {condition: service_healthy}
    command: [truecount, signoz, provision, --wait, "300"]
    environment:
      TRUECOUNT_SIGNOZ_URL: http://signoz:8080
      TRUECOUNT_SIGNOZ_EMAIL: *email
      TRUECOUNT_SIGNOZ_PASSWORD: *password
      TRUECOUNT_BUDGET: ${TRUECOUNT_BUDGET:-}
      TRUECOUNT_ALERT_CHANNEL: ${TRUECOUNT_ALERT_CHANNEL:-}

  toy-run:
    <<: *truecount
    depends_on:
      collector: {condition: service_healthy}
      provision: {condition: service_completed_successfully}
    # A seed sent again would be the same decisions, counted on their first day. The clock gives a new one.
    command:
      - sh
      - -c
      - >-
        case "$$TRUECOUNT_TOY_RUN" in false|False|FALSE|0|no|off) exit 0;; esac;
        exec python -m toyworld --endpoint http://collector:4318 --timeout 60 --seed "$$(date +%s)"
    environment:
      TRUECOUNT_TOY_RUN: ${TRUECOUNT_TOY_RUN:-true}

volumes:
  keeper:
  clickhouse:
  signoz:
