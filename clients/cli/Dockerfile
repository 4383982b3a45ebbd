# The image for the CronJob of a cluster in push mode. Build it from the repository's root, after `npm run build`:
#   docker build -f clients/cli/Dockerfile -t registry.example.com/fleetgate:0.1.0 dist/bin
FROM gcr.io/distroless/nodejs24-debian12:nonroot
COPY . /fleetgate/
ENTRYPOINT ["/nodejs/bin/node", "/fleetgate/fleetgate.js"]
