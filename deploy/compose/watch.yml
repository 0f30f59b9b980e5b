# Follow live cameras. docs/integrator/video.md gives the steps.
services:
  watch:
    build:
      context: .
      target: cpu
    image: passerby:watch
    pull_policy: build
    command: [watch, /etc/passerby/cameras.toml, --metrics-host, 0.0.0.0, --metrics-port, "9100"]
    restart: unless-stopped
    expose:
      - "9100" # metrics, for other containers only
    healthcheck:
      disable: true # the image's is for a server
    depends_on:
      passerby:
        condition: service_started # crops are queued until it is ready
    environment:
      PASSERBY_URL: http://passerby:8000
      PASSERBY_API_KEY: ${WATCH_INGEST_KEY:?make one with passerby keys create watch --role ingest}
    volumes:
      - watch:/data # the detector, and the queue
      - type: bind
        source: ${CAMERAS_FILE:-./cameras.toml}
        target: /etc/passerby/cameras.toml
        read_only: true
        bind:
          create_host_path: false
    read_only: true
    tmpfs:
      - /tmp
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]

volumes:
  watch:
