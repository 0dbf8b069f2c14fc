"""All that touches ClickHouse: the connection, migrations, settling and versioned queries."""
