# The whole system on one machine. Every published port is on loopback. See docs/sre.md.
name: covertrace

x-settings: &settings
  COVERTRACE_BOOTSTRAP_SERVERS: kafka:19092
  COVERTRACE_SCHEMA_REGISTRY_URL: http://registry:8081

x-covertrace: &covertrace
  build: {context: .., dockerfile: infra/Dockerfile, target: app}
  environment: *settings
  init: true
  read_only: true
  tmpfs: [/tmp]
  volumes: [/var/lib/covertrace]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-service: &service
  <<: *covertrace
  restart: unless-stopped
  stop_grace_period: 35s
  depends_on: &stream
    topics: {condition: service_completed_successfully}
    registry: {condition: service_healthy}

x-agent: &agent
  <<: *service
  healthcheck:
    test: [CMD, python, -c, "import urllib.request as web; web.urlopen('http://127.0.0.1:9400/readyz')"]
    interval: 10s
    start_period: 2m

services:
  kafka:
    image: apache/kafka:4.1.1
    restart: unless-stopped
    ports: ["127.0.0.1:9092:9092"]
    volumes: ["kafka:/var/lib/kafka/data"]
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@kafka:19093
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_INTER_BROKER_LISTENER_NAME: INSIDE
      KAFKA_LISTENERS: HOST://:9092,INSIDE://:19092,CONTROLLER://:19093
      KAFKA_ADVERTISED_LISTENERS: HOST://127.0.0.1:9092,INSIDE://kafka:19092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: HOST:PLAINTEXT,INSIDE:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-topics.sh, --bootstrap-server, "kafka:19092", --list]
      interval: 20s
      timeout: 20s
      start_period: 2m

  registry:
    image: confluentinc/cp-schema-registry:8.1.1
    restart: unless-stopped
    ports: ["127.0.0.1:8081:8081"]
    depends_on:
      kafka: {condition: service_healthy}
    environment:
      SCHEMA_REGISTRY_HOST_NAME: registry
      SCHEMA_REGISTRY_LISTENERS: http://0.0.0.0:8081
      SCHEMA_REGISTRY_KAFKASTORE_BOOTSTRAP_SERVERS: kafka:19092
      SCHEMA_REGISTRY_KAFKASTORE_TOPIC_REPLICATION_FACTOR: 1
      SCHEMA_REGISTRY_SCHEMA_COMPATIBILITY_LEVEL: BACKWARD_TRANSITIVE
    healthcheck:
      test: [CMD, bash, -c, ": </dev/tcp/127.0.0.1/8081"]
      interval: 10s
      start_period: 2m

  topics:
    <<: *covertrace
    command: [topics, create]
    depends_on:
      kafka: {condition: service_healthy}

  scorer:
    <<: *agent
    build: {context: .., dockerfile: infra/Dockerfile, target: scorer}

  inference:
    <<: *agent
    build: {context: .., dockerfile: infra/Dockerfile, target: inference}

  builder:
    <<: *agent
    command: [run, builder]

  # It listens on the loopback that it shares with the proxy, so only the proxy can reach it.
  console:
    <<: *service
    command: [run, console]
    network_mode: service:proxy
    volumes: ["console:/var/lib/covertrace"]
    environment:
      <<: *settings
      COVERTRACE_CONSOLE_USER_HEADER: X-Forwarded-User
      COVERTRACE_CONSOLE_TRUSTED_PROXIES: 127.0.0.1
      COVERTRACE_CONSOLE_ALLOWED_HOSTS: 127.0.0.1,localhost
      COVERTRACE_CONSOLE_REVIEWS_TO_ACCEPT: 1
      COVERTRACE_CONSOLE_API_TOKENS: ${API_TOKENS:-}

  proxy:
    image: caddy:2.11
    restart: unless-stopped
    ports: ["127.0.0.1:8080:8000"]
    volumes: ["./Caddyfile:/etc/caddy/Caddyfile:ro"]
    environment:
      PASSWORD: &password ${ADMIN_PASSWORD:?set ADMIN_PASSWORD in infra/.env}
    command:
      - sh
      - -c
      - PASSWORD_HASH=$$(echo "$$PASSWORD" | caddy hash-password) exec caddy run --config /etc/caddy/Caddyfile

  # For commands: docker compose run --rm cli plan list
  cli:
    <<: *covertrace
    profiles: [cli]
    depends_on: *stream

  prometheus:
    image: prom/prometheus:v3.5.0
    restart: unless-stopped
    ports: ["127.0.0.1:9090:9090"]
    volumes: ["./prometheus:/etc/prometheus:ro", "prometheus:/prometheus"]

  grafana:
    image: grafana/grafana:12.3.0
    restart: unless-stopped
    ports: ["127.0.0.1:3000:3000"]
    volumes:
      - ./grafana/provisioning:/etc/grafana/provisioning:ro
      - ./grafana/dashboards:/etc/grafana/dashboards:ro
      - grafana:/var/lib/grafana
    environment:
      GF_SECURITY_ADMIN_PASSWORD: *password
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/covertrace.json
      GF_ANALYTICS_REPORTING_ENABLED: "false"

volumes:
  console:
  grafana:
  kafka:
  prometheus:
