# One insecure CockroachDB node on loopback, for development and for the test suite:
#   docker compose up --wait
#   MEMORYFORGE_TEST_URL='postgresql://root@localhost:26257/memoryforge?sslmode=disable' make test
services:
  cockroachdb:
    image: cockroachdb/cockroach:${COCKROACH_VERSION:-v26.2.2}
    command: start-single-node --insecure
    environment:
      COCKROACH_DATABASE: memoryforge
    ports:
      - 127.0.0.1:26257:26257
      - 127.0.0.1:8080:8080
    volumes:
      - data:/cockroach/cockroach-data
    healthcheck:
      test: [CMD, curl, --fail, "http://localhost:8080/health?ready=1"]
      interval: 5s
      retries: 30

volumes:
  data:
