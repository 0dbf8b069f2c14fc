"""What SigNoz's exporters write besides the columns that the puller reads."""

from tests.support.signoz import TABLES

TEXTS = "kind_string status_code_string response_status_code external_http_url http_url external_http_method"
TEXTS += " http_method http_host db_name db_operation is_remote"
COLUMNS = {
    "traces": ["flags UInt32", "resource JSON", *(f"{name} String" for name in TEXTS.split())],
    "logs": [
        *("trace_flags UInt32", "severity_number UInt8", "resource JSON"),
        *("scope_version String", "scope_string Map(String, String)"),
    ],
}
TAGS = """unix_milli Int64, tag_key String, tag_type String, tag_data_type String, string_value String,
    number_value Nullable(Float64)"""
RESOURCES = "labels String, fingerprint String, seen_at_ts_bucket_start Int64"
KEYS = "name String, datatype String"
DISCARDED = {
    "signoz_traces.distributed_signoz_error_index_v2": "timestamp DateTime64(9)",
    "signoz_traces.distributed_span_attributes_keys": "key String, kind String, type String, is_column Bool",
    "signoz_traces.distributed_tag_attributes_v2": TAGS,
    "signoz_traces.distributed_traces_v3_resource": RESOURCES,
    "signoz_logs.distributed_logs_attribute_keys": KEYS,
    "signoz_logs.distributed_logs_resource_keys": KEYS,
    "signoz_logs.distributed_logs_v2_resource": RESOURCES,
    "signoz_logs.distributed_tag_attributes_v2": TAGS,
}


def add(client):
    for signal, (database, table) in TABLES.items():
        additions = ", ".join(f"ADD COLUMN {column}" for column in COLUMNS[signal])
        for name in (table, f"distributed_{table}"):
            client.command(f"ALTER TABLE {database}.{name} {additions}")
    for table, columns in DISCARDED.items():
        client.command(f"CREATE TABLE {table} ({columns}) ENGINE = Null")
