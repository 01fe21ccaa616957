# See docs/setup/deploy.md. Temporal and its UI have no login, so every port stays on loopback.
name: impact-review

x-service: &service
  restart: unless-stopped
  logging:
    driver: local # Unlike the default driver, it rotates.

x-step: &step
  restart: "no"
  entrypoint: [/bin/sh]
  volumes:
    - ./deploy:/deploy:ro

x-probe: &probe
  interval: 10s
  timeout: 5s
  retries: 6
  start_period: 60s

services:
  postgres:
    <<: *service
    image: postgres:16
    environment:
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env, as .env.example shows}
    ports:
      - 127.0.0.1:${LEDGER_PORT:-5432}:5432
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      <<: *probe
      # Over TCP, because the image's first, temporary server answers on the Unix socket.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, postgres]
    stop_grace_period: 60s

  # A step of its own, since the image's init folder is skipped for good after one failed start.
  databases:
    <<: *step
    image: postgres:16
    command: [/deploy/databases.sh]
    environment:
      PGHOST: postgres
      PGPORT: "5432"
      PGUSER: postgres
      PGPASSWORD: ${POSTGRES_PASSWORD}
      TEMPORAL_DB_PASSWORD: ${TEMPORAL_DB_PASSWORD:?set it in .env, as .env.example shows}
      LEDGER_PASSWORD: ${LEDGER_PASSWORD:?set it in .env, as .env.example shows}
    depends_on:
      postgres: {condition: service_healthy}

  temporal-schema:
    <<: *step
    image: temporalio/admin-tools:1.30.9
    command: [/deploy/temporal-schema.sh]
    environment:
      SQL_PASSWORD: ${TEMPORAL_DB_PASSWORD}
    depends_on:
      databases: {condition: service_completed_successfully}

  temporal:
    <<: *service
    image: temporalio/server:1.30.9
    environment:
      BIND_ON_IP: 0.0.0.0
      DB: postgres12
      DB_PORT: "5432"
      POSTGRES_SEEDS: postgres
      POSTGRES_USER: temporal
      POSTGRES_PWD: ${TEMPORAL_DB_PASSWORD}
      # Each of Temporal's services has its own pools, and the ledger needs some of PostgreSQL's 100.
      SQL_MAX_CONNS: "8"
      SQL_MAX_IDLE_CONNS: "8"
      SQL_VIS_MAX_CONNS: "2"
      SQL_VIS_MAX_IDLE_CONNS: "2"
      DYNAMIC_CONFIG_FILE_PATH: /deploy/temporal-dynamic-config.yaml
    ports:
      - 127.0.0.1:${TEMPORAL_PORT:-7233}:7233
    volumes:
      - ./deploy:/deploy:ro
    healthcheck:
      <<: *probe
      test: [CMD, nc, -z, 127.0.0.1, "7233"]
    stop_grace_period: 30s
    depends_on:
      temporal-schema: {condition: service_completed_successfully}

  temporal-namespace:
    <<: *step
    image: temporalio/admin-tools:1.30.9
    command: [/deploy/temporal-namespace.sh]
    environment:
      TEMPORAL_ADDRESS: temporal:7233
      TEMPORAL_NAMESPACE: impact-review
    depends_on:
      temporal: {condition: service_healthy}

  temporal-ui:
    <<: *service
    image: temporalio/ui:2.56.1
    environment:
      TEMPORAL_ADDRESS: temporal:7233
      TEMPORAL_DEFAULT_NAMESPACE: impact-review
    ports:
      - 127.0.0.1:${TEMPORAL_UI_PORT:-8080}:8080
    healthcheck:
      <<: *probe
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8080/"]
    depends_on:
      temporal: {condition: service_healthy}

  worker:
    <<: *service
    build: &with-drivers
      context: .
      args:
        EXTRA_DRIVERS: ${EXTRA_DRIVERS:-}
    # The whole file, because only the team knows its sources' names.
    env_file: .env
    environment: &worker-environment
      TEMPORAL_ADDRESS: temporal:7233
      TEMPORAL_NAMESPACE: impact-review
      IMPACT_REVIEW_LEDGER: postgresql://ledger:${LEDGER_PASSWORD}@postgres:5432/ledger
      IMPACT_REVIEW_HOME: /data
      IMPACT_REVIEW_DBT_TARGET: /app/dbt-target
      IMPACT_REVIEW_METRICS_ADDRESS: 0.0.0.0:9464
      # These come with .env, and the worker has no use for them.
      POSTGRES_PASSWORD: ""
      TEMPORAL_DB_PASSWORD: ""
      BOARD_TOKEN: ""
      PROXY_SECRET: ""
      PROXY_COOKIE_SECRET: ""
      OIDC_CLIENT_SECRET: ""
    ports:
      - 127.0.0.1:${METRICS_PORT:-9464}:9464
      - 127.0.0.1:${MAIL_VIEWER_PORT:-8025}:8025 # For mail-viewer, which shares this network.
    volumes:
      - worker:/data
      - ${LIBRARY_FOLDER:-./metrics}:/app/metrics:ro
      - ${DBT_TARGET_FOLDER:-./target}:/app/dbt-target:ro
    healthcheck:
      <<: *probe
      test:
        - CMD
        - python
        - -c
        # An empty ProxyHandler, or an HTTP_PROXY in .env would get the request.
        - >-
          from urllib.request import ProxyHandler, build_opener;
          build_opener(ProxyHandler({})).open('http://127.0.0.1:9464/metrics', timeout=4)
    # Longer than a call to Slack may take, so that a post under way is recorded.
    stop_grace_period: 60s
    depends_on:
      databases: {condition: service_completed_successfully}
      temporal-namespace: {condition: service_completed_successfully}

  board:
    <<: *service
    build: .
    command: [impact-review, board, --host, 0.0.0.0, --port, "8730"]
    # No env_file: it reads only the ledger, so it gets no source and no Slack token.
    environment:
      IMPACT_REVIEW_LEDGER: postgresql://ledger:${LEDGER_PASSWORD}@postgres:5432/ledger
      IMPACT_REVIEW_BOARD_TOKEN: ${BOARD_TOKEN:?set it in .env, as .env.example shows}
      IMPACT_REVIEW_BOARD_URL: ${IMPACT_REVIEW_BOARD_URL:-}
    ports:
      - 127.0.0.1:${BOARD_PORT:-8730}:8730
    healthcheck: &board-probe
      <<: *probe
      test: [CMD, python, -c, "import socket; socket.create_connection(('127.0.0.1', 8730), 4)"]
    depends_on:
      databases: {condition: service_completed_successfully}

  # It publishes no port, and only the proxy has its token.
  board-with-actions:
    <<: *service
    profiles: [sign-in]
    build: *with-drivers
    command: [impact-review, board, --host, 0.0.0.0, --port, "8730"]
    # For the sources, as the form that starts a review shows today's baseline.
    env_file: .env
    environment:
      <<: *worker-environment
      IMPACT_REVIEW_BOARD_ACTIONS: "true"
      IMPACT_REVIEW_BOARD_USER_HEADER: X-Forwarded-User
      IMPACT_REVIEW_BOARD_TOKEN: ${PROXY_SECRET:-}
      IMPACT_REVIEW_SMTP_URL: ""
      SLACK_BOT_TOKEN: ""
      SLACK_APP_TOKEN: ""
    volumes:
      - ${LIBRARY_FOLDER:-./metrics}:/app/metrics:ro
      - ${DBT_TARGET_FOLDER:-./target}:/app/dbt-target:ro
    healthcheck: *board-probe
    depends_on:
      databases: {condition: service_completed_successfully}

  # Its image has no program that could probe it.
  proxy:
    <<: *service
    profiles: [sign-in]
    image: quay.io/oauth2-proxy/oauth2-proxy:v7.15.6
    environment:
      OAUTH2_PROXY_HTTP_ADDRESS: 0.0.0.0:4180
      OAUTH2_PROXY_UPSTREAMS: http://board-with-actions:8730
      # Longer than its 30 s, as checking a new review runs its queries.
      OAUTH2_PROXY_UPSTREAM_TIMEOUT: 10m
      OAUTH2_PROXY_BASIC_AUTH_PASSWORD: ${PROXY_SECRET:-}
      OAUTH2_PROXY_PREFER_EMAIL_TO_USER: "true"
      OAUTH2_PROXY_COOKIE_SECRET: ${PROXY_COOKIE_SECRET:-}
      OAUTH2_PROXY_REDIRECT_URL: ${IMPACT_REVIEW_BOARD_URL:-}/oauth2/callback
      OAUTH2_PROXY_PROVIDER: oidc
      OAUTH2_PROXY_OIDC_ISSUER_URL: ${OIDC_ISSUER_URL:-}
      OAUTH2_PROXY_CLIENT_ID: ${OIDC_CLIENT_ID:-}
      OAUTH2_PROXY_CLIENT_SECRET: ${OIDC_CLIENT_SECRET:-}
      OAUTH2_PROXY_EMAIL_DOMAINS: ${PROXY_EMAIL_DOMAINS:-}
    ports:
      - 127.0.0.1:${PROXY_PORT:-4180}:4180
    depends_on:
      board-with-actions: {condition: service_healthy}

  # Keeps what the worker sends to smtp://127.0.0.1:1025, and delivers none of it.
  mail-viewer:
    <<: *service
    profiles: [mail-viewer]
    image: axllent/mailpit:v1.31
    command: [--smtp, "127.0.0.1:1025", --disable-version-check, --smtp-disable-rdns]
    # The worker sends mail without TLS only to its own loopback.
    network_mode: service:worker

volumes:
  postgres:
  worker:
