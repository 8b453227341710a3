# Untested. A server with no keys will not listen beyond loopback, so make one first:
#
#   export POSTGRES_PASSWORD=...
#   docker compose run --rm lineage keys create --role admin
#   docker compose up
services:
  lineage:
    build:
      context: ../..
      dockerfile: examples/docker/Dockerfile
    environment:
      LINEAGE_GQL_DATABASE: postgresql://lineage@postgres/lineage
      LINEAGE_GQL_WORKERS: "2"
      PGPASSWORD: ${POSTGRES_PASSWORD:?}
    ports: ["127.0.0.1:8086:8086"]
    depends_on:
      postgres: {condition: service_healthy}
    stop_grace_period: 90s

  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: lineage
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
    volumes: ["data:/var/lib/postgresql/data"]
    healthcheck:
      test: ["CMD", "pg_isready", "--host", "127.0.0.1", "--username", "lineage"]
      interval: 2s
      retries: 30

volumes:
  data:
