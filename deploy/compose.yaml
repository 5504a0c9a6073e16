# The server in a container, with each sandbox in another beside it. docs/operate/containers.md explains it.
#
#   docker compose --file deploy/compose.yaml up --build
name: takeback

services:
  server:
    image: takeback
    build:
      context: ..
      dockerfile: deploy/Containerfile
    # For the engine's socket. Whoever holds that is root on the engine's machine anyway.
    user: "0:0"
    init: true
    environment:
      TAKEBACK_BACKEND: container
      TAKEBACK_SANDBOX_IMAGE: takeback
      TAKEBACK_LISTEN: 0.0.0.0:7777
      TAKEBACK_DATA_DIR: /var/lib/takeback
      TAKEBACK_CACHE_DIR: /var/cache/takeback
    ports:
      - 127.0.0.1:7777:7777
    volumes:
      - data:/var/lib/takeback
      - cache:/var/cache/takeback
      - ${CONTAINER_SOCKET:-/var/run/docker.sock}:/var/run/docker.sock
    restart: unless-stopped
    # Above --shutdown-grace, so that turns can finish and work is saved.
    stop_grace_period: 3m

volumes:
  data:
  cache:
