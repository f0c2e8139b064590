# Two replicas on one PostgreSQL database, at ports 8000 and 8001:
#   POSTGRES_PASSWORD=... MATINEE_API_KEY=... docker compose up --build
# The password goes into a URL, so use letters and digits: openssl rand -hex 24
x-replica: &replica
  build: .
  environment:
    MATINEE_DATABASE_URL: postgresql://matinee:${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD}@database/matinee
    MATINEE_API_KEY: ${MATINEE_API_KEY:?set MATINEE_API_KEY}
    MATINEE_DATA: ${MATINEE_DATA:-}
  volumes:
    - home:/data # The replicas share its models folder.
  depends_on:
    database:
      condition: service_healthy
  restart: unless-stopped

services:
  # Two services, because some Compose releases fail to spread a range of ports over replicas.
  first:
    <<: *replica
    ports: ["127.0.0.1:8000:8000"]
  second:
    <<: *replica
    ports: ["127.0.0.1:8001:8000"]

  database:
    image: postgres:15
    environment:
      POSTGRES_USER: matinee
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      test: ["CMD", "pg_isready", "--host", "127.0.0.1", "--username", "matinee"]
      interval: 2s
      retries: 30
    restart: unless-stopped

volumes:
  home:
  database:
