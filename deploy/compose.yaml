# POSTGRES_PASSWORD and REPLYGATE_SECRET_KEY come from the environment or from a .env file beside this one.
# Make each with `openssl rand -hex 24`: the password stands in a URL. Put mailboxes' *_env secrets in that file too.
name: replygate

x-replygate: &replygate
  build: ..
  restart: unless-stopped
  stop_grace_period: 40s
  depends_on:
    database: {condition: service_healthy}
  env_file: [{path: .env, required: false}]
  environment:
    REPLYGATE_DATABASE_URL: postgresql://replygate:${POSTGRES_PASSWORD:?}@database/replygate
    REPLYGATE_SECRET_KEY: ${REPLYGATE_SECRET_KEY:?}
    REPLYGATE_URL: ${REPLYGATE_URL:-http://127.0.0.1:8000}
  volumes: ["models:/models"]

services:
  web:
    <<: *replygate
    ports: ["127.0.0.1:8000:8000"]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8000/healthz')"]
      start_period: 10m # the first start downloads the models
  worker:
    <<: *replygate
    command: [worker]
  database:
    image: postgres:17
    command: [postgres, -c, max_connections=200] # about 40 for each process
    restart: unless-stopped
    environment:
      POSTGRES_USER: replygate
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, replygate]
      interval: 5s
    volumes: ["database:/var/lib/postgresql/data"]

volumes:
  database:
  models:
