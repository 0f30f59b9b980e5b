services:
  passerby:
    build:
      context: .
      target: cuda
    image: passerby:cuda
    pull_policy: build
    restart: unless-stopped
    ports:
      - "127.0.0.1:8000:8000" # docs/integrator/deployment.md says how to open it to other machines
    environment:
      PASSERBY_API_KEY: ${PASSERBY_API_KEY:-} # if empty, the first start makes /data/api-key
    volumes:
      - gallery:/data
    read_only: true
    tmpfs:
      - /tmp
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    stop_grace_period: 40s
    deploy:
      resources:
        reservations:
          devices:
            - driver: nvidia
              count: 1
              capabilities: [gpu]

volumes:
  gallery:
