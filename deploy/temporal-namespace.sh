#!/bin/sh
# Creates the namespace. One that exists is left alone, with any retention it has been given since.
set -eu

namespace() {
    temporal operator namespace "$@" --namespace "$TEMPORAL_NAMESPACE"
}

# Temporal opens its port some seconds before it can answer.
for _ in $(seq 60); do
    if namespace describe >/dev/null 2>&1 || namespace create --retention 720h; then
        exit 0
    fi
    sleep 2
done
echo "Temporal would not create $TEMPORAL_NAMESPACE. See 'docker compose logs temporal'." >&2
exit 1
