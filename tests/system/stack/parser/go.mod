module parser

go 1.24

require github.com/AfterShip/clickhouse-sql-parser v0.5.6
