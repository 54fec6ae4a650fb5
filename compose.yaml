# docs/running.md says how to make the three secrets, which go in .env.
name: driftboard

x-driftboard: &driftboard
  build: .
  init: true
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  # Any other setting, and the secrets that a tenant file names with { env = "NAME" }.
  env_file: [{path: .env, required: false}]
  environment:
    DRIFTBOARD_SECRET_KEY: ${DRIFTBOARD_SECRET_KEY:?set it in .env, as docs/running.md shows}
    DRIFTBOARD_ENCRYPTION_KEYS: ${DRIFTBOARD_ENCRYPTION_KEYS:?set it in .env, as docs/running.md shows}
    DRIFTBOARD_URL: ${DRIFTBOARD_URL:-http://127.0.0.1:8000}
    DATABASE_URL: postgres://driftboard@postgres:5432/driftboard
    # Apart from the URL, so that it may hold any character.
    PGPASSWORD: ${POSTGRES_PASSWORD:?set it in .env, as docs/running.md shows}
    REDIS_URL: redis://redis:6379/0
  volumes: ["./config:/config:ro"]
  depends_on:
    postgres: {condition: service_healthy}
    redis: {condition: service_healthy}
  healthcheck: &heartbeat
    test: [CMD-SHELL, "find /data/heartbeat -mmin -1 | grep -q ."]
    interval: 15s
    timeout: 15s
    start_period: 1m

services:
  web:
    <<: *driftboard
    command: [web, --host, 0.0.0.0, --port, "8000"]
    ports: ["127.0.0.1:8000:8000"]
    healthcheck:
      <<: *heartbeat
      test: [CMD, python, -c, "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8000/healthz')"]

  worker-scans:
    <<: *driftboard
    command: [worker, --queue, scans, --heartbeat, /data/heartbeat]

  worker-quick:
    <<: *driftboard
    command: [worker, --queue, quick, --heartbeat, /data/heartbeat]

  beat:
    <<: *driftboard
    command: [beat, --heartbeat, /data/heartbeat]

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: driftboard
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env, as docs/running.md shows}
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck:
      # Over TCP, since a new database first runs on its socket alone.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, driftboard]
      interval: 5s
      start_period: 1m

  redis:
    image: redis:7
    restart: unless-stopped
    # It holds nothing that must outlive a restart.
    command: [redis-server, --save, ""]
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s

volumes:
  database:
