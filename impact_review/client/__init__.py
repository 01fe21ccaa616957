"""`Reviews` acts on reviews, through Temporal. `Records` reads them, and needs no Temporal."""
