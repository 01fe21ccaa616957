# For .github/workflows/ in the repository that holds your feature and its review file.
name: Deploy

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

env:
  # impact-review is on no package index. Point this at your copy, at the worker's commit.
  PACKAGE: impact-review @ git+https://example.com/your-team/impact-review.git@main

jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: pip install "$PACKAGE"
      # Offline, so that a pull request needs no warehouse password.
      - run: impact-review check --offline reviews/*.yaml

  deploy:
    if: github.event_name == 'push'
    needs: check
    # Temporal listens on loopback, so this job runs on the deployment's host.
    runs-on: self-hosted
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: pip install "$PACKAGE"
      - run: ./deploy.sh # Your own deploy.
      - name: Record the launch
        env:
          TEMPORAL_ADDRESS: 127.0.0.1:7233
          TEMPORAL_NAMESPACE: impact-review
          IMPACT_REVIEW_BY: deploy@example.com
        # Status 3 means that Temporal holds the launch until a worker is back.
        run: impact-review launch onboarding-checklist || [ $? -eq 3 ]
