"""The counting rules of docs/reference/rules.md, as pure functions: typed records in, typed rows out."""
