"""One file for each kind of database that a query can run on."""
