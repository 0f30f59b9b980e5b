# Follow a Frigate that is already running. docs/integrator/sources.md gives the steps.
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
      PASSERBY_FRIGATE_CA_FILE: ${FRIGATE_CA_FILE:+/run/frigate.pem}
      PASSERBY_FRIGATE_TOPIC_PREFIX: ${FRIGATE_TOPIC_PREFIX:-frigate}
      PASSERBY_MQTT_URL: ${MQTT_URL:?such as mqtt://broker.lan:1883}
    volumes:
      - frigate-source:/data
      - type: bind
        source: ${FRIGATE_CA_FILE:-/dev/null} # a mount can't be optional
        target: /run/frigate.pem
        read_only: true
    read_only: true
    tmpfs:
      - /tmp
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]

volumes:
  frigate-source:
