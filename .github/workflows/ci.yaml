name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

env:
  COMPOSE_FILE: infra/compose.yaml
  ADMIN_PASSWORD: only-for-this-run

jobs:
  test:
    runs-on: ubuntu-24.04
    container: python:3.11-bookworm  # .ci/run installs Debian's packages.
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
        with: {persist-credentials: false}
      - run: bash .ci/run

  compose:
    name: The sample through the images
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
        with: {persist-credentials: false}
      - run: docker compose up --detach --build --wait
      - run: docker compose run --rm -T -v "$PWD/app/sample:/in:ro" cli plan add /in/plan.pdf --id gold --wait
      - run: docker compose run --rm -T -v "$PWD/app/sample:/in:ro" cli submit /in/codes.csv --plan gold --wait
      - run: curl --fail --silent --output /dev/null --user "admin:$ADMIN_PASSWORD" http://127.0.0.1:8080/
      - run: curl --fail --silent --output /dev/null --user "admin:$ADMIN_PASSWORD" http://127.0.0.1:3000/api/dashboards/uid/covertrace
      - if: failure()
        run: docker compose logs --tail 200
