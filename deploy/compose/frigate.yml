# Follow a Frigate that is already running. docs/deployment.md gives the steps.
services:
  frigate-source:
    build:
      context: .
      target: cpu
    image: passerby:frigate
    pull_policy: build
    command: [ingest-frigate]
    restart: unless-stopped
    healthcheck:
      disable: true # the image's is for a server
    depends_on:
      passerby:
        condition: service_healthy
    environment:
      PASSERBY_URL: http://passerby:8000
      PASSERBY_API_KEY: ${FRIGATE_INGEST_KEY:?make one with passerby keys create frigate --role ingest}
      PASSERBY_FRIGATE_URL: ${FRIGATE_URL:?such as http://frigate.lan:5000}
      PASSERBY_FRIGATE_LINK: ${FRIGATE_LINK:-}
      PASSERBY_MQTT_URL: ${MQTT_URL:?such as mqtt://broker.lan:1883}
    volumes:
      - frigate-source:/data
    read_only: true
    tmpfs:
      - /tmp
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]

volumes:
  frigate-source:
