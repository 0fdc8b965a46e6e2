# From the repository's root: docker build -f deploy/Dockerfile -t tidings .
FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /source
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETOS TARGETARCH
RUN --mount=type=cache,target=/root/.cache/go-build \
    CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH go build -trimpath -ldflags='-s -w' -o /tidings ./cmd/tidings

# The binary is static. Alpine adds root certificates, and wget for the health check.
FROM alpine:3.22
RUN adduser -D -H -u 10001 tidings && install -d -o tidings -g tidings -m 700 /data
COPY --from=build /tidings /usr/local/bin/tidings
COPY LICENSE /usr/share/licenses/tidings/
USER 10001:10001
WORKDIR /data
VOLUME /data
EXPOSE 8080
HEALTHCHECK --interval=10s --start-period=1m CMD ["wget", "-q", "-O", "/dev/null", "http://127.0.0.1:8080/readyz"]
ENTRYPOINT ["tidings"]
CMD ["serve", "--listen", ":8080", "--data", "/data"]
