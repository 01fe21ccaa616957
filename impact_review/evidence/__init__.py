"""Daily rows in; estimates, verdicts and caveats out. Nothing here has a side effect."""
