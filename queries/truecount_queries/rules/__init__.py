"""The counting rules of docs/rules.md, as pure functions: typed records in, typed rows out."""
