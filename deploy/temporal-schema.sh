#!/bin/sh
# Brings Temporal's two databases up to the schema that this image carries. Safe to run again.
set -eu

migrate() {
    tool="temporal-sql-tool --plugin postgres12 --ep postgres -p 5432 -u temporal --db $1"
    $tool setup-schema -v 0.0
    $tool update-schema -d "/etc/temporal/schema/postgresql/v12/$2/versioned"
}
migrate temporal temporal
migrate temporal_visibility visibility
