FROM golang:1.27-alpine AS build
WORKDIR /src
COPY . .
RUN --mount=type=cache,target=/go/pkg/mod \
    --mount=type=cache,target=/root/.cache/go-build \
    CGO_ENABLED=0 go build -trimpath -ldflags='-s -w' -o /pombo ./cmd/pombo

FROM alpine:3.22
# With no POMBO_REDIS, pombo runs this Redis itself, for its queue.
RUN apk add --no-cache ca-certificates redis \
    && adduser -D -H -u 10001 pombo \
    && install -d -o pombo -g pombo -m 700 /data
COPY --from=build /pombo /usr/local/bin/pombo
# A number, so that Kubernetes can tell that it is not root.
USER 10001:10001
ENV POMBO_LISTEN=0.0.0.0:8080 POMBO_DATA_DIR=/data
VOLUME /data
EXPOSE 8080
HEALTHCHECK --interval=10s --timeout=3s --start-period=30s \
    CMD wget -q -Y off --no-check-certificate -O /dev/null "http${POMBO_TLS_CERT:+s}://127.0.0.1:${POMBO_LISTEN##*:}/readyz"
ENTRYPOINT ["pombo"]
CMD ["serve"]
