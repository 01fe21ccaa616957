"""What a brief says of one metric: its verdict, its alerts and its caveats."""
