# The image for `lifeboat generate cronjob`: one static binary and the CA bundle.
#
#   podman build --build-arg VERSION="$(git describe --tags --always)" -t lifeboat .
#   docker build -f Containerfile --build-arg VERSION="$(git describe --tags --always)" -t lifeboat .

FROM --platform=$BUILDPLATFORM docker.io/library/golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY cmd/lifeboat cmd/lifeboat
COPY internal internal
COPY restore restore
COPY snapshot snapshot
COPY volumes volumes
ARG VERSION=devel
ARG TARGETOS
ARG TARGETARCH
RUN mkdir -p /out/etc/ssl/certs && mkdir -m 1777 /out/tmp && \
    cp /etc/ssl/certs/ca-certificates.crt /out/etc/ssl/certs/ && \
    echo 'lifeboat:x:65532:65532::/tmp:/sbin/nologin' > /out/etc/passwd && \
    CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH \
    go build -trimpath -ldflags "-s -w -X main.version=$VERSION" -o /out/lifeboat ./cmd/lifeboat

FROM scratch
COPY --from=build /out/ /
USER 65532:65532
ENTRYPOINT ["/lifeboat"]
