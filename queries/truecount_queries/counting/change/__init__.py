"""Works out what fresh records change in the count. Like the rules, this uses no engine."""
