"""What a review does next, and when: its readings, its reminders and its messages."""
