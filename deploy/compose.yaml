# A cluster on one machine, with its store in MinIO. From this folder:
#   export PHOTOGRAPHS=/path/to/photographs MINIO_PASSWORD=...
#   docker compose up --build
# The workbench is then at http://127.0.0.1:8000, and Dask's dashboard at http://127.0.0.1:8787.
name: gdask

x-gdask: &gdask
  image: gdask:0.1.0
  pull_policy: never
  init: true
  read_only: true
  cap_drop: [ALL]
  environment: &environment
    AWS_ENDPOINT_URL: http://minio:9000
    AWS_ACCESS_KEY_ID: gdask
    AWS_SECRET_ACCESS_KEY: &password ${MINIO_PASSWORD:?Choose a password of at least 8 characters.}
  volumes:
    - /tmp
    - ${PHOTOGRAPHS:?Name the folder of photographs.}:/photographs:ro

services:
  minio:
    # MinIO's makers no longer publish an image.
    build:
      dockerfile_inline: |
        FROM docker.io/condaforge/miniforge3
        RUN conda install --yes minio-server && install --directory --owner 10001 /data
        USER 10001
    command: [minio, server, /data, --address, "0.0.0.0:9000", --certs-dir, /tmp/certs, --quiet]
    environment:
      MINIO_ROOT_USER: gdask
      MINIO_ROOT_PASSWORD: *password
      MINIO_BROWSER: "off"
      MINIO_UPDATE: "off"
    volumes: [objects:/data]
    ports: ["127.0.0.1:9000:9000"]
    restart: unless-stopped
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:9000/minio/health/cluster')"]
      interval: 5s
      retries: 12

  bucket:
    <<: *gdask
    command: [python, -c, "import s3fs; s3fs.S3FileSystem().makedirs('gdask', exist_ok=True)"]
    depends_on:
      minio: { condition: service_healthy }

  scheduler:
    <<: *gdask
    build: { context: .., dockerfile: deploy/Dockerfile }
    command: [dask, scheduler, --host, 0.0.0.0, --port, "8786", --dashboard-address, "0.0.0.0:8787"]
    environment: {}
    volumes: [/tmp]
    # Whoever reaches port 8786 can run any code on the workers, so it is not published.
    ports: ["127.0.0.1:8787:8787"]
    restart: unless-stopped
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8787/health')"]
      interval: 5s
      retries: 12

  worker:
    <<: *gdask
    command:
      [dask, worker, "tcp://scheduler:8786", --nworkers, "${WORKERS:-2}", --nthreads, "1", --memory-limit, 3GiB, --no-dashboard]
    restart: unless-stopped
    depends_on:
      scheduler: { condition: service_healthy }

  run:
    <<: *gdask
    command: [gdask, run, "${SOURCE:-/photographs}", "s3://gdask/store", --scheduler, "tcp://scheduler:8786"]
    # The same command resumes.
    restart: on-failure:5
    depends_on:
      bucket: { condition: service_completed_successfully }
      worker: { condition: service_started }

  serve:
    <<: *gdask
    command:
      [gdask, serve, "s3://gdask/store", --host, 0.0.0.0, --port, "8000", --verdicts, /verdicts/verdicts.sqlite]
    environment:
      <<: *environment
      # Without a token the workbench is read-only.
      GDASK_TOKEN: ${GDASK_TOKEN:-}
    volumes:
      - /tmp
      - ${PHOTOGRAPHS:?}:/photographs:ro
      - verdicts:/verdicts
    ports: ["127.0.0.1:8000:8000"]
    restart: unless-stopped
    depends_on:
      run: { condition: service_completed_successfully }

volumes:
  objects:
  verdicts:
