# Needs Docker Compose 2.24 or later.
# Copy .env.example to .env, fill in its secrets, then: docker compose up --detach
# More workers: docker compose up --detach --scale worker=3

x-triagebox: &triagebox
  build: .
  env_file:
    - path: .env
      required: false
  environment:
    TRIAGEBOX_DATABASE_URL: postgresql://triagebox@database/triagebox
    PGPASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    TRIAGEBOX_SECRET_KEY: ${TRIAGEBOX_SECRET_KEY:?set it in .env}
    TRIAGEBOX_API_TOKEN: ${TRIAGEBOX_API_TOKEN:?set it in .env}
  depends_on:
    migrate:
      condition: service_completed_successfully
  init: true
  restart: unless-stopped
  stop_grace_period: 30s

services:
  database:
    image: postgres:17
    environment:
      POSTGRES_USER: triagebox
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=triagebox]
      interval: 5s
      retries: 12
    restart: unless-stopped

  migrate:
    <<: *triagebox
    command: [migrate]
    depends_on:
      database:
        condition: service_healthy
    healthcheck:
      disable: true
    restart: "no"

  web:
    <<: *triagebox
    command: [serve, --no-worker, --host, 0.0.0.0]
    # Only for this machine: put a proxy with TLS in front.
    ports:
      - 127.0.0.1:8000:8000

  worker:
    <<: *triagebox
    command: [worker]
    healthcheck:
      disable: true

  # Catches the digest, and shows it at http://127.0.0.1:8025. See docs/deployment.md.
  mail:
    image: axllent/mailpit:v1.27
    profiles: [demo]
    ports:
      - 127.0.0.1:8025:8025

volumes:
  database:
