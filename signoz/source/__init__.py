"""What the JSON in `signoz/dashboards` and `signoz/alerts` is made from: `python -m signoz.source`."""
