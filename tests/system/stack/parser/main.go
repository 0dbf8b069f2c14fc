// Reads a JSON array of queries, and prints each one that SigNoz's SQL parser does not take as one SELECT.
package main

import (
	"encoding/json"
	"fmt"
	"os"

	"github.com/AfterShip/clickhouse-sql-parser/parser"
)

func main() {
	var queries []string
	if err := json.NewDecoder(os.Stdin).Decode(&queries); err != nil {
		panic(err)
	}
	for _, query := range queries {
		statements, err := parser.NewParser(query).ParseStmts()
		if err != nil || len(statements) != 1 {
			fmt.Println(query, err)
		} else if _, isSelect := statements[0].(*parser.SelectQuery); !isSelect {
			fmt.Println(query)
		}
	}
}
