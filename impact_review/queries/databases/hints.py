"""Comments by which SQL asks something of its session. Sealed SQL holds them, so never edit one."""

# PostgreSQL expects one row of an event or a flag that is newer than its statistics. It then reads
# the other side of a join once for each row, which takes hours where a hash join takes seconds.
NO_BLIND_LOOPS = "-- If its plan has a nested loop with no index, set enable_nestloop = off.\n"
