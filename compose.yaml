# docker compose up --detach; then `docker compose logs` shows a link that logs in. See docs/hosting.md.
# Named here, or the volume would be named after the folder and a renamed clone would start empty.
name: pathtracer

services:
  pathtracer:
    build: .
    image: pathtracer
    pull_policy: build
    restart: unless-stopped
    init: true
    ports:
      # By default this machine only. Put a TLS proxy in front to serve a lab.
      - "${PATHTRACER_HOST:-127.0.0.1}:${PATHTRACER_PORT:-8050}:${PATHTRACER_PORT:-8050}"
    environment:
      - PATHTRACER_PORT=${PATHTRACER_PORT:-8050}
      # Each is passed on from the shell or from .env, if it is set there.
      - PATHTRACER_TOKEN
      - PATHTRACER_PATH_PREFIX
      - PATHTRACER_FILES_DIR
      - PATHTRACER_QUEUE_LIMIT
      - PATHTRACER_WORKERS
      - PATHTRACER_SCHEDULER
      - PATHTRACER_MEMORY_GB
      - PATHTRACER_EXAMPLES
      - PATHTRACER_MAX_FILE_GB
      - PATHTRACER_MAX_UNPACKED_GB
      - PATHTRACER_MAX_SAMPLES
      - PATHTRACER_MAX_FEATURES
      - PATHTRACER_MAX_VALUES
      - PATHTRACER_MAX_GENE_SETS
      - PATHTRACER_MAX_WORKBOOK_GB
      - PATHTRACER_MAX_CELLS
      - PATHTRACER_MAX_ROWS
      - PATHTRACER_MAX_TABLE_GB
      - PATHTRACER_MAX_LINES
      - PATHTRACER_MAX_LINE_MB
      - PATHTRACER_MAX_READING_MINUTES
      - TZ
    volumes:
      - ${PATHTRACER_DATA_DIR:-data}:/data
      # Large files that need no upload; also set PATHTRACER_FILES_DIR=/files.
      # - /srv/cohorts:/files:ro
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]

volumes:
  data:
