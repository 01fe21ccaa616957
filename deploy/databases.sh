#!/bin/sh
# Gives Temporal and the ledger a role and databases each. A later run updates the passwords.
set -eu
export LC_ALL=C

# Nothing escapes these on their way into the ledger's URL and Temporal's YAML.
require_plain() {
    case $2 in
    "" | *[!A-Za-z0-9._~-]*)
        echo "$1 must be made of letters, digits and . _ ~ - only." \
            "Put the output of 'openssl rand -hex 24' in .env." >&2
        exit 1
        ;;
    esac
}
require_plain LEDGER_PASSWORD "${LEDGER_PASSWORD-}"
require_plain TEMPORAL_DB_PASSWORD "${TEMPORAL_DB_PASSWORD-}"

psql --no-psqlrc --quiet --set ON_ERROR_STOP=1 --dbname postgres <<'SQL'
\getenv ledger_password LEDGER_PASSWORD
\getenv temporal_password TEMPORAL_DB_PASSWORD
-- A failed statement would otherwise be logged with its password.
SET log_min_error_statement = panic;

SELECT format('CREATE ROLE %I LOGIN', name)
FROM unnest(ARRAY['ledger', 'temporal']) AS name
WHERE to_regrole(name) IS NULL \gexec

ALTER ROLE ledger PASSWORD :'ledger_password';
ALTER ROLE temporal PASSWORD :'temporal_password';

SELECT format('CREATE DATABASE %I OWNER %I', name, owner)
FROM (VALUES ('ledger', 'ledger'), ('temporal', 'temporal'), ('temporal_visibility', 'temporal'))
    AS wanted (name, owner)
WHERE name NOT IN (SELECT datname FROM pg_database) \gexec

REVOKE ALL ON DATABASE ledger, temporal, temporal_visibility FROM PUBLIC;
SQL
