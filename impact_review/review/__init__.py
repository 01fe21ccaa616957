"""The pure model of a review: its plan, calendar, events, rules and brief."""
