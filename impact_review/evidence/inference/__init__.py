"""What a metric would have read without the launch, and how far off that may be."""
