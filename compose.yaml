# docker compose up --detach; then `docker compose logs` shows the token. See docs/hosting.md.
services:
  pathtracer:
    build: .
    image: pathtracer
    restart: unless-stopped
    init: true
    ports:
      # This machine only. Put a TLS proxy in front to serve a lab.
      - "127.0.0.1:8050:8050"
    environment:
      # Each is passed on from the shell or from .env, if it is set there.
      - PATHTRACER_TOKEN
      - PATHTRACER_PATH_PREFIX
      - PATHTRACER_FILES_DIR
      - PATHTRACER_WORKERS
      - PATHTRACER_QUEUE_LIMIT
      - PATHTRACER_MEMORY_GB
      - PATHTRACER_EXAMPLES
    volumes:
      - data:/data
      # Large files that need no upload; also set PATHTRACER_FILES_DIR=/files.
      # - /srv/cohorts:/files:ro
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]

volumes:
  data:
