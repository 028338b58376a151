# pombo with its data in SQLite and its queue in Redis. Make the keys once, then start:
#
#   docker build -t pombo .
#   docker run --rm pombo keygen > .env
#   docker compose up -d
#
# Keep .env: stored secrets cannot be read without its encryption key.
# Any other POMBO_ setting can go there too.
name: pombo

services:
  pombo:
    build: .
    image: pombo
    pull_policy: build
    env_file:
      - path: .env
        required: false
    environment:
      POMBO_API_KEY: ${POMBO_API_KEY:?write the output of `pombo keygen` to .env, as the top of compose.yaml shows}
      POMBO_ENCRYPTION_KEY: ${POMBO_ENCRYPTION_KEY:?write the output of `pombo keygen` to .env, as the top of compose.yaml shows}
      POMBO_PUBLIC_URL: ${POMBO_PUBLIC_URL:-http://127.0.0.1:8080}
      POMBO_REDIS: redis://redis:6379
      # Several nodes need a postgres:// URL. To upgrade from a release that had an archive,
      # put POMBO_DATABASE=/data/archive.db in .env, or the URL that was its POMBO_ARCHIVE.
      POMBO_DATABASE: ${POMBO_DATABASE:-/data/pombo.db}
    ports:
      - 127.0.0.1:8080:8080
    volumes:
      - pombo-data:/data
    depends_on:
      redis:
        condition: service_healthy
    # pombo finishes the attempts in flight, and one may take 60s.
    stop_grace_period: 75s
    restart: unless-stopped

  redis:
    image: redis:8-alpine
    # The queue needs no disk. The append-only file and the volume are for an upgrade:
    # an earlier release kept its data in them, and pombo copies that into the database.
    command: redis-server --appendonly yes --save ""
    volumes:
      - redis-data:/data
    healthcheck:
      # While Redis loads its data it answers with an error, and redis-cli still exits 0.
      test: redis-cli ping | grep -q PONG
      interval: 2s
      timeout: 3s
      start_period: 5m
    restart: unless-stopped

volumes:
  pombo-data:
  redis-data:
