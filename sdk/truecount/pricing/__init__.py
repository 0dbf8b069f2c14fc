"""The one reading of usage, costs and prices, which the SDK, the runner and the service share."""
