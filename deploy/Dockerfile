# From the repository's root: docker build -f deploy/Dockerfile -t statvet:local .
FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -ldflags=-s -o /out/usr/local/bin/statvet ./cmd/statvet \
    && mkdir -p /out/etc /out/tmp /state \
    && chmod 1777 /out/tmp \
    && echo 'statvet:x:65532:65532::/var/lib/statvet:/sbin/nologin' > /out/etc/passwd

# The image holds one static binary and no shell. A `command` executor needs an image
# with that command: copy /usr/local/bin/statvet into it.
FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /out/ /
COPY --from=build --chown=65532:65532 /state /var/lib/statvet
USER 65532:65532
WORKDIR /var/lib/statvet
VOLUME /var/lib/statvet
EXPOSE 8080
ENTRYPOINT ["/usr/local/bin/statvet"]
CMD ["serve", "--config", "/etc/statvet/statvet.yaml"]
