"""One rule to a file. Each gives its offers for a `RuleContext`, the nearest first."""
