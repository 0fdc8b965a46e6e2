# A cluster on one machine. Copy .env.example to .env and fill it in, then: docker compose up --build --wait
name: tidings

x-tidings: &tidings
  build: {context: .., dockerfile: deploy/Dockerfile}
  restart: unless-stopped
  env_file: .env # also the providers' secrets
  environment:
    TIDINGS_PUBLIC_URL: ${TIDINGS_PUBLIC_URL:?set it in .env}
    TIDINGS_ADMIN_KEY: ${TIDINGS_ADMIN_KEY:?set it in .env}
    TIDINGS_DATABASE: postgres://tidings:${POSTGRES_PASSWORD:?set it in .env}@postgres/tidings
    TIDINGS_REDIS: redis://:${REDIS_PASSWORD:?set it in .env}@redis:6379
  volumes:
    - ./cluster.yaml:/etc/tidings/tidings.yaml:ro
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  # Longer than an SMTP provider's timeout, so that stopping leaves no message uncertain.
  stop_grace_period: 11m
  depends_on:
    postgres: {condition: service_healthy}
    redis: {condition: service_healthy}

services:
  api:
    <<: *tidings
    command: [serve, --config, /etc/tidings/tidings.yaml, --roles, api]
    ports: ["127.0.0.1:8080:8080"] # plain HTTP, for a TLS proxy on this machine

  automation:
    <<: *tidings
    command: [serve, --config, /etc/tidings/tidings.yaml, --roles, "events,automation"]

  planner:
    <<: *tidings
    command: [serve, --config, /etc/tidings/tidings.yaml, --roles, "scheduler,generator"]

  distributor:
    <<: *tidings
    command: [serve, --config, /etc/tidings/tidings.yaml, --roles, distributor]
    deploy: {replicas: 2}

  postgres:
    image: postgres:17
    restart: unless-stopped
    # Each Tidings process uses up to 18, and the default is 100.
    command: [postgres, -c, max_connections=200]
    shm_size: 256mb
    environment:
      POSTGRES_USER: tidings
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, since the server that sets up a new database answers only on its socket.
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, tidings]
      interval: 5s
      start_period: 1m

  redis:
    image: redis:7
    restart: unless-stopped
    # It holds only hints for open inboxes, so nothing is saved.
    command: [redis-server, --save, "", --requirepass, "${REDIS_PASSWORD:?set it in .env}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?set it in .env}
    healthcheck:
      test: [CMD-SHELL, "redis-cli ping | grep -q PONG"]
      interval: 5s

volumes:
  postgres:
