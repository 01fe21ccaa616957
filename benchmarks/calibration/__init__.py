"""False alarms and power of each method, on launches planted in daily series."""
