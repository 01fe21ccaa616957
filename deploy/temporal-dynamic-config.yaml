# Overrides for Temporal's server, which wants a file even when there are none.
{}
