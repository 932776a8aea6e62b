# DATA=~/talks docker compose -f docker/compose.yaml run --rm cuda decode audio=talk.mp4 out=transcripts
services:
  cpu: &service
    build: {context: .., dockerfile: docker/Dockerfile, target: cpu}
    user: ${OWNER:-1000:1000}
    environment: {USER: tedasr}
    volumes: ["${DATA:-..}:/data", "cache:/cache"]
  cuda:
    <<: *service
    build: {context: .., dockerfile: docker/Dockerfile, target: cuda}
    deploy:
      resources:
        reservations:
          devices: [{driver: nvidia, count: all, capabilities: [gpu]}]

volumes:
  cache: {}
