FROM python:3.11-slim AS build
WORKDIR /source
COPY pyproject.toml constraints.txt README.md LICENSE ./
COPY impact_review impact_review
# The wheel carries the examples for `impact-review demo`.
COPY examples/countries examples/countries
COPY examples/onboarding examples/onboarding
# More packages, with spaces between them, such as "snowflake-sqlalchemy trino".
ARG EXTRA_DRIVERS=""
# The dbt extra is for the forms that start a review, which compile the library's metrics here.
# With -f, the shell does not take trino[kerberos] for a pattern of file names.
RUN set -f && python -m venv /opt/venv \
    && /opt/venv/bin/pip install --no-cache-dir -c constraints.txt ".[postgres,mysql,duckdb,dbt]" \
        $EXTRA_DRIVERS

FROM python:3.11-slim
# A new named volume takes its owner from the folder that it is mounted on.
RUN useradd --uid 10001 --create-home review && install -d -o review -g review /data
COPY --from=build /opt/venv /opt/venv
WORKDIR /app
COPY worker.py ./
ENV PATH=/opt/venv/bin:$PATH PYTHONUNBUFFERED=1 IMPACT_REVIEW_HOME=/data
USER 10001
# No shell in between, so that SIGTERM reaches the worker.
CMD ["python", "worker.py"]
